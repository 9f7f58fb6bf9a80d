// The terms of a polynomial, in the order 1, a, b, a², ab, b², …
import { checkCount, type Range } from './kind.js';

/** The term numbered `prefix`, which has only earlier inputs, times a power of `input`. Term 0 is the constant. */
export interface Term {
  readonly prefix: number;
  readonly input: number;
  readonly power: number;
  /** The term with one factor of `input` fewer. */
  readonly parent: number;
  readonly degree: number;
}

interface Shape {
  readonly degree: number;
  readonly interactionsOnly?: boolean;
  readonly categories?: readonly Range[];
}

/** For each input, the first that may be its next factor. An indicator's square is itself, and two levels never meet. */
function nextFactors({ interactionsOnly, categories = [] }: Shape, inputs: number): number[] {
  const next = Array.from({ length: inputs }, (_, input) => (interactionsOnly ? input + 1 : input));
  for (const [first, last] of categories) next.fill(last + 1, first, last + 1);
  return next;
}

function countTerms(degree: number, next: readonly number[]): number {
  // Entry j counts the terms up to the degree so far, 1 included, that have no input before j.
  let counts = Array<number>(next.length + 1).fill(1);
  for (let k = 0; k < degree; k++) {
    const lower = counts;
    counts = lower.slice();
    for (let j = next.length - 1; j >= 0; j--) counts[j] = counts[j + 1] + lower[next[j]];
  }
  return counts[0] - 1;
}

export function termsOf(basis: Shape, inputs: number): Term[] {
  const next = nextFactors(basis, inputs);
  const count = checkCount(countTerms(basis.degree, next));
  const terms: Term[] = [{ prefix: 0, input: -1, power: 0, parent: 0, degree: 0 }];
  for (let parent = 0; terms.length <= count; parent++) {
    const { prefix, input, power, degree } = terms[parent];
    for (let factor = parent && next[input]; factor < inputs; factor++) {
      if (factor === input) terms.push({ prefix, input, power: power + 1, parent, degree: degree + 1 });
      else terms.push({ prefix: parent, input: factor, power: 1, parent, degree: degree + 1 });
    }
  }
  return terms;
}
