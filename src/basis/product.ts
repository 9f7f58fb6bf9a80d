import { invalidOption } from '../rows/options.js';
import { checkedParts, type JoinBasis, type JoinOptions, joinOf, separated } from './join.js';
import { checkCount } from './kind.js';
import type { SimpleBasis } from './kinds.js';

export interface ProductOptions extends JoinOptions {
  columns: NonNullable<JoinOptions['columns']>;
  basis?: SimpleBasis;
}

/**
 * The functions of each part, and then their products with those of the others, as `a*b` is in R: an interaction, a
 * curve for each level, or a surface.
 */
export function product(parts: readonly ProductOptions[]): JoinBasis {
  const checked = checkedParts('product', parts);
  if (checked.length < 2) throw invalidOption('product', 'parts', 'a list of two or more { columns, basis }', parts);
  if (checked.some(({ columns }) => !columns))
    throw invalidOption('product', 'columns', 'given for every part', undefined);
  let factor = 0;
  const factors = checked.map((part) => separated(part).map((each) => ({ ...each, factor: factor++ })));
  let products: number[][] = [[]];
  for (const choices of factors) {
    checkCount(products.length * (choices.length + 1) - 1);
    products = [...products, ...choices.flatMap((choice) => products.map((others) => [...others, choice.factor]))];
  }
  const interactions = products.filter(({ length }) => length > 1).sort((a, b) => a.length - b.length);
  return joinOf([{ parts: factors.flat(), products: interactions }]);
}
