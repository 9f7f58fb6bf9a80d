// The terms of a basis that a smooth penalises.

import { GramianError } from '../base/errors.js';
import { featureNames } from '../basis/basis.js';
import { interactionsOf, sectionsOf } from '../basis/join-program.js';
import type { Moments } from '../moments/moments.js';
import { inputNames } from '../rows/schema.js';
import type { Curve } from './mixed-model.js';
import { Polygon } from './roughness.js';

function unsupported(what: string): GramianError {
  const message = `A smooth cannot penalise a product of ${what}. Fit it with fitRidgeCV.`;
  return new GramianError('UNSUPPORTED', message, { option: 'basis' });
}

/** Each spline part, and then each of its products with other functions, such as a level's indicator. */
export function curvesOf({ basis, features, inputs, schema }: Moments): Curve[] {
  const names = schema || inputs > 1 ? inputNames(schema, inputs) : ['x'];
  const sections = basis.kind === 'join' ? sectionsOf(basis) : [{ basis, inputs: [0], start: 0, count: features }];
  const splines = sections.flatMap(({ basis: part, inputs: [input], start, count }) => {
    const columns = Array.from({ length: count }, (_, j) => start + j);
    return part.kind === 'bspline' ? { name: names[input], columns, polygon: new Polygon(part, count) } : [];
  });

  const interactions = basis.kind === 'join' ? interactionsOf(basis) : [];
  const functionNames = interactions.length > 0 ? featureNames(basis, features, inputs, schema) : [];
  const products = new Map<string, Curve & { columns: number[] }>();
  for (const [at, factors] of interactions.entries()) {
    const owners = factors.map(({ column }) => splines.find(({ columns }) => columns.includes(column)));
    const [spline, second] = owners.filter((owner) => owner !== undefined);
    if (second) throw unsupported('two splines');
    if (!spline) continue;
    const others = factors.filter((_, k) => !owners[k]).map(({ column }) => column);
    const key = `${spline.columns[0]} ${others}`;
    const name = [spline.name, ...others.map((column) => functionNames[column])].join(':');
    if (!products.has(key)) products.set(key, { ...spline, name, columns: [] });
    products.get(key)?.columns.push(features - interactions.length + at);
  }
  const curves = [...splines, ...products.values()];
  if (curves.some(({ columns, polygon }) => columns.length !== polygon.count))
    throw unsupported('only some functions of a spline');
  return curves.filter(({ polygon }) => polygon.kinks > 0);
}
