// Changes of polynomial family for a whole basis: products of the inputs' own changes, and the identity elsewhere.
import { Wide, type WideArray, wideArray } from '../base/wide.js';
import type { Basis } from './basis.js';
import { interactionsOf, sectionsOf } from './join-program.js';
import type { Range } from './kind.js';
import { type Term, termsOf } from './terms.js';

/** One polynomial of a basis. */
export interface Block {
  /** Its place among the basis's parts. */
  readonly part: number;
  /** The column of its first term. */
  readonly start: number;
  readonly terms: readonly Term[];
  /** The highest power of any one input. */
  readonly degree: number;
  readonly ranges: readonly Range[];
}

/** New function i is constants[i] + Σⱼ linear[i][j]·(old function j). */
export interface Change {
  readonly constants: WideArray;
  /** Square and lower-triangular, and mostly zeros. */
  readonly linear: WideArray;
}

/** The polynomials of a placed basis, and the number of all its functions if it has any. */
export function blocksOf(basis: Basis): { blocks: Block[]; size: number } {
  const blocks: Block[] = [];
  let size = 0;
  (basis.kind === 'join' ? sectionsOf(basis) : [{ basis, start: 0, count: 0 }]).forEach((section, part) => {
    const { basis: own, start } = section;
    size = start + section.count;
    if (own.kind !== 'polynomial' || own.degree === 0) return;
    const { ranges = [[-1, 1]] } = own;
    const terms = termsOf(own, ranges.length);
    blocks.push({ part, start, terms, degree: own.interactionsOnly ? 1 : own.degree, ranges });
    size = start + terms.length - 1;
  });
  return { blocks, size: size + (basis.kind === 'join' && blocks.length > 0 ? interactionsOf(basis).length : 0) };
}

/** `changeOf` gives one input's change, in the form that `rewrite` does. Columns outside the blocks stay as they are. */
export function changeOfBasis(
  blocks: readonly Block[],
  size: number,
  changeOf: (block: Block, input: number) => WideArray,
): Change {
  const [constants, linear] = [wideArray(size), wideArray(size * size)];
  for (let j = 0; j < size; j++) linear.hi[j * size + j] = 1;
  const value = new Wide();
  for (const block of blocks) {
    const { start, terms, ranges } = block;
    const side = block.degree + 1;
    const changes = ranges.map((_, input) => changeOf(block, input));
    const keyOf = (prefix: number, input: number, power: number) => (prefix * ranges.length + input) * side + power;
    const numbers = new Map(terms.map(({ prefix, input, power }, number) => [keyOf(prefix, input, power), number]));
    // Each term as a sum of old terms: their numbers and wide coefficients.
    const sums: [number, number, number][][] = [[[0, 1, 0]]];
    for (const { prefix, input, power } of terms.slice(1)) {
      const row = start + sums.length - 1;
      const sum: (typeof sums)[0] = [];
      for (const [earlier, hi, lo] of sums[prefix]) {
        for (let k = 0; k <= power; k++) {
          const number = k ? (numbers.get(keyOf(earlier, input, k)) as number) : earlier;
          value.load(changes[input], power * side + k);
          if (prefix) value.multiply(hi, lo);
          value.store(number ? linear : constants, number ? row * size + start + number - 1 : row);
          sum.push([number, value.hi, value.lo]);
        }
      }
      sums.push(sum);
    }
  }
  return { constants, linear };
}
