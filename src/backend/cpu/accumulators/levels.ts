// Sums by the levels of categories, beside the Gram matrix of a design that has a column of codes for each.
import { tabulate } from '../../../base/floats.js';
import { roundUp } from '../../../base/numbers.js';
import type { Workspace } from '../../../simd/workspace.js';
import type { Design } from '../../design.js';
import type { Accumulator } from './accumulator.js';
import { plainAccumulator } from './gram.js';
import { slicedAccumulator } from './slices.js';
import type { Levels } from './summation.js';

/** Where `levelSums` keeps each category's sums and pairs. A level's sums are `count` numbers, its rows and a spare. */
export function levelLayoutOf({ width }: Design, { categories, sizes }: Levels) {
  const numeric = Array.from({ length: width }, (_, j) => j).filter((j) => !categories.includes(j));
  const count = roundUp(numeric.length, 2);
  const ofSums = sizes.reduce((sum, size) => sum + size, 0) * (count + 2);
  let [end, length] = [0, ofSums];
  const tables = sizes.map((levels) => {
    const table = { earlier: end, sums: end * (count + 2), pairs: length };
    [end, length] = [end + levels, length + levels * end];
    return table;
  });
  return { numeric, count, tables, ofSums, length: roundUp(length, 2) };
}

export function levelAccumulator(space: Workspace, design: Design, summation: Levels): Accumulator {
  const { slices, categories, sizes } = summation;
  const { features, targets, shift, data } = design;
  const block = slices ? slicedAccumulator(space, design, slices) : plainAccumulator(space, design);
  const { stager, values } = block.packer;
  const { numeric, count, tables, ofSums, length } = levelLayoutOf(design, summation);
  const recent = space.zeros(ofSums + 2 * length);
  const [hi, lo] = [ofSums * 8, length * 8];
  const one = space.copyIn(Float64Array.of(1));
  const sourceOf = (j = features + targets) => {
    if (j < features) return [stager.x + j * 8, features * 8];
    return j < features + targets ? [values.targets + (j - features) * 8, targets * 8] : [one, 0];
  };
  const shifts = space.copyIn(tabulate(count, (k) => shift[numeric[k]] ?? 0));
  const integers = [
    ...Array.from({ length: count }, (_, k) => sourceOf(numeric[k])).flat(),
    ...tables.flatMap(({ sums, pairs }, c) => [
      categories[c] * 8,
      recent + sums * 8,
      sizes[c],
      recent + hi + pairs * 8,
    ]),
  ];
  const [numbers, scratch] = [space.allocate(integers.length), space.allocate(2 * count + categories.length)];
  new Uint32Array(space.f64.buffer, numbers).set(integers);
  const layout = [numbers, count, shifts, numbers + 8 * count, categories.length, Number(slices > 0), scratch, hi, lo];
  const prepare = stager.onSlab;
  stager.onSlab = (rows) => {
    prepare?.(rows);
    space.kernels.levelSums(stager.x, features * 8, values.weights, data.weightScale, rows, ...layout);
  };
  const part = (offset: number) => new Float64Array(space.f64.buffer, recent + offset, length);
  return {
    ...block,
    endRun: () => space.kernels.foldWide(recent, hi, hi + lo, 0, 1, ofSums, 0),
    further: () => ({ hi: part(hi), lo: part(hi + lo) }),
  };
}
