import { expect } from 'chai';
import { GramianError } from 'gramian';
import type { Context } from '../contract/case.ts';

/** A null, which `summarize` gives for an undefined statistic, matches nothing. */
type Values = number | null | ArrayLike<number | null>;

function list(values: Values): number[] {
  return Array.from(values === null || typeof values === 'number' ? [values] : values, (value) => value ?? Number.NaN);
}

function expectEach(actual: Values, expected: Values, label: string, bound: (expected: number) => number): void {
  const found = list(actual);
  expect(found, label).to.have.lengthOf(list(expected).length);
  for (const [i, value] of list(expected).entries()) {
    // Compared first, since an assertion for each of a million values would be slow.
    if (!(Math.abs(found[i] - value) <= bound(value))) {
      expect.fail(`${label}[${i}] is ${found[i]}, not within ${bound(value)} of ${value}`);
    }
  }
}

export function expectWithin(actual: Values, expected: Values, absolute: number, label = 'value'): void {
  expectEach(actual, expected, label, () => absolute);
}

/** Every entry is within `relative` of the largest expected one. */
export function expectClose(actual: Values, expected: Values, relative = 1e-6, label = 'value'): void {
  const largest = list(expected).reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  expectWithin(actual, expected, relative * largest, label);
}

/** Every entry has this many correct digits. An expected zero is judged against `zeroScale`. */
export function expectDigits(actual: Values, expected: Values, digits: number, label = 'value', zeroScale = 0): void {
  expectEach(actual, expected, label, (value) => 10 ** -digits * (Math.abs(value) || zeroScale));
}

/** Every entry rounds to a published figure, which is given as printed. */
export function expectPrinted(actual: Values, printed: string[], label = 'value'): void {
  const rounded = list(actual).map((value, i) => value.toFixed(printed[i]?.split('.')[1]?.length ?? 0));
  expect(rounded, label).to.deep.equal(printed);
}

/** What a call throws or rejects with. */
export async function failureOf(call: () => unknown): Promise<unknown> {
  try {
    await call();
  } catch (error) {
    return error;
  }
  return expect.fail('The call succeeded.');
}

/** The call fails with this code, and its message has each of the `mentions`. */
export async function expectError(call: () => unknown, code: string, ...mentions: string[]): Promise<GramianError> {
  const error = await failureOf(call);
  if (!(error instanceof GramianError)) throw error;
  expect(error.code, error.message).to.equal(code);
  for (const mention of mentions) expect(error.message).to.include(mention);
  return error;
}

/** The backend under test did all of the work, so a finish on the CPU cannot be hiding a broken shader. */
export function expectNoFallback({ backend }: Context, diagnostics: { backend: string; fallback?: string }): void {
  expect(diagnostics.backend).to.equal(backend);
  expect(diagnostics.fallback, 'fallback').to.equal(undefined);
}
