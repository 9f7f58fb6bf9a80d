// The terms of a polynomial, in the order 1, a, b, a², ab, b², …
import { checkCount } from './kind.js';

/** The term numbered `prefix`, which has only earlier inputs, times a power of `input`. Term 0 is the constant. */
export interface Term {
  readonly prefix: number;
  readonly input: number;
  readonly power: number;
  /** The term with one factor of `input` fewer. */
  readonly parent: number;
  readonly degree: number;
}

export function termsOf(basis: { degree: number; interactionsOnly?: boolean }, inputs: number): Term[] {
  const { interactionsOnly } = basis;
  let count = 0;
  for (let k = 1, ofDegree = 1; k <= basis.degree; k++) {
    ofDegree = Math.round((ofDegree * (interactionsOnly ? inputs + 1 - k : inputs - 1 + k)) / k);
    count += ofDegree;
  }
  checkCount(count);
  const terms: Term[] = [{ prefix: 0, input: -1, power: 0, parent: 0, degree: 0 }];
  for (let parent = 0; terms.length <= count; parent++) {
    const { prefix, input, power, degree } = terms[parent];
    if (parent > 0 && !interactionsOnly) terms.push({ prefix, input, power: power + 1, parent, degree: degree + 1 });
    for (let next = input + 1; next < inputs; next++)
      terms.push({ prefix: parent, input: next, power: 1, parent, degree: degree + 1 });
  }
  return terms;
}
