// One output from a table with categories, at a cost a row that does not grow with their levels.

import { type Design, plainDesign } from '../backend/design.js';
import { Wide, wideArray } from '../base/wide.js';
import { lookedUp } from '../rows/one-hot.js';
import { codedColumns, firstIndicated, type Schema } from '../rows/schema.js';
import type { LinearMap } from './linear-map.js';

/**
 * The same map on one column for each category, which holds the coefficient of the row's level. Those columns have no
 * shift, so that the bound on the rounding of their sum covers that of the coefficients. Rows with a bad value are
 * left out, to be reported by a pass that knows the model's own columns.
 */
export function byLevel(map: LinearMap, design: Design): [LinearMap, Design] {
  const { data, basis, features, targets } = design;
  const { coded, schema } = data.x;
  if (!coded || targets || map.offset.length > 1) return [map, design];
  const { hi, lo } = map.vectors;
  const [vectors, constant] = [wideArray(coded.cols + 1), new Wide().load(map.vectors, features)];
  const shift = new Float64Array(coded.cols);
  const coefficients = codedColumns(schema as Schema).map(({ category, first, width }, j) => {
    [vectors.hi[j], shift[j]] = category ? [1, 0] : [hi[first], map.shift[first]];
    if (!category) return undefined;
    for (let k = first; k < first + width; k++) constant.addProduct(-map.shift[k], 0, hi[k], lo[k]);
    const byPlace = new Float64Array(firstIndicated(category) + width);
    byPlace.set(hi.subarray(first, first + width), firstIndicated(category));
    return byPlace;
  });
  constant.store(vectors, coded.cols);
  const narrow = plainDesign({ ...data, x: lookedUp(coded, coefficients), missing: 'ignore' }, basis);
  narrow.shift.set(shift);
  return [{ ...map, shift, vectors }, narrow];
}
