// The Gram matrix of a table with categories, at a cost a row that does not grow with their levels. A level's row of
// it is the sum of the rows that have that level, and the numeric columns' block comes from the general kernel.
import { floats, tabulate } from '../../../base/floats.js';
import { EPSILON_64, roundUp } from '../../../base/numbers.js';
import { inTurn, type Steps } from '../../../base/steps.js';
import { Wide, type WideArray, wideArray } from '../../../base/wide.js';
import type { Job } from '../../../job/job.js';
import { largestMagnitude } from '../../../linalg/dense.js';
import { codedColumns, firstIndicated, type Schema } from '../../../rows/schema.js';
import { Stager } from '../../../rows/stager.js';
import type { Table } from '../../../rows/table.js';
import { type Workspace, withWorkspaceAsync } from '../../../simd/workspace.js';
import type { GramMethod, GramSums } from '../../backend.js';
import { type Design, plainDesign } from '../../design.js';
import { withLinkOf } from '../../link.js';
import type { Packer } from '../../packer.js';
import { slicedRounding } from '../../rounding.js';
import { eachBlock } from '../accumulators/blocks.js';
import { Share } from '../accumulators/share.js';
import { gramOf, slicedMethod, slicedSummation } from './dense.js';

/** Adding a value to a level's sums takes as long as this many of the general kernel's multiply-adds. */
const SUM_COST = 10;

function levelCost({ data: { x }, features, width }: Design): number {
  const narrow = width - features + (x.coded as Table).cols;
  const categories = (x.schema as Schema).filter(({ levels }) => levels).length;
  return (narrow * narrow) / 2 + SUM_COST * (categories + 1) * (narrow - categories / 2);
}

/** Where the columns of the coded design lie in the whole one. A category's place is that of its first indicator. */
function layoutOf({ data, features, width }: Design) {
  const [places, numeric, categories, skipped, sizes]: number[][] = [[], [], [], [], []];
  for (const { category, first, width: indicators } of codedColumns(data.x.schema as Schema)) {
    (category ? categories : numeric).push(places.length);
    places.push(first);
    if (!category) continue;
    skipped.push(firstIndicated(category));
    sizes.push(Math.max(firstIndicated(category) + indicators, 1));
  }
  for (let j = features; j < width; j++) numeric.push(places.push(j) - 1);
  return { places, numeric, categories, skipped, sizes };
}

/** What a pass adds up: each level's count, and in its row of `sums`, its sums with earlier categories and the rest. */
interface Levels {
  readonly sums: WideArray;
  readonly counts: Float64Array;
}

/** Lays out `levelSums` for a pass over the coded design. `add` takes a slab, and `read` gives the result. */
function openLevels(space: Workspace, design: Design, { stager, values }: Packer, exact: boolean) {
  const { width, shift, targets, data } = design;
  const { places, numeric, categories, skipped, sizes } = layoutOf(design);
  const { cols } = data.x.coded as Table;
  const count = roundUp(numeric.length, 2);
  const one = space.copyIn(Float64Array.of(1));
  const sourceOf = (j = cols + targets) =>
    j < cols
      ? [stager.x + j * 8, cols * 8]
      : j < cols + targets
        ? [values.targets + (j - cols) * 8, targets * 8]
        : [one, 0];
  const shifts = space.copyIn(tabulate(count, (k) => shift[places[numeric[k]]] ?? 0));
  let end = 0;
  const tables = sizes.map((levels) => {
    const earlier = end;
    end += levels;
    return { earlier, sums: space.zeros(levels * (2 * count + 2)), pairs: space.zeros(2 * levels * earlier) };
  });
  const integers = [
    ...Array.from({ length: count }, (_, k) => sourceOf(numeric[k])).flat(),
    ...tables.flatMap(({ sums, pairs }, c) => [categories[c] * 8, sums, sizes[c], pairs]),
  ];
  const [numbers, scratch] = [space.allocate(integers.length), space.allocate(2 * count + categories.length)];
  new Uint32Array(space.f64.buffer, numbers).set(integers);
  const layout = [numbers, count, shifts, numbers + 8 * count, categories.length, Number(exact), scratch];
  const add = (rows: number) =>
    space.kernels.levelSums(stager.x, cols * 8, values.weights, data.weightScale, rows, ...layout);

  function* read(): Steps<Levels> {
    const [sums, counts, memory] = [wideArray(width * width), floats(width), space.f64];
    const copy = (from: number, lo: number, to: number) => {
      sums.hi[to] = memory[from];
      sums.lo[to] = memory[from + lo];
    };
    const columnOf = (c: number, level: number) => places[categories[c]] + level - skipped[c];
    for (const [c, table] of tables.entries()) {
      yield* inTurn(sizes[c] - skipped[c], 4 * width, (index) => {
        const level = skipped[c] + index;
        const [own, row] = [table.sums / 8 + level * (2 * count + 2), columnOf(c, level) * width];
        counts[columnOf(c, level)] = memory[own + 2 * count];
        for (const [k, j] of numeric.entries()) copy(own + 2 * k - (k % 2), 2, row + places[j]);
        for (let before = 0; before < c; before++) {
          const pairs = table.pairs / 8 + 2 * (level * table.earlier + tables[before].earlier);
          for (let other = skipped[before]; other < sizes[before]; other++)
            copy(pairs + 2 * other, 1, row + columnOf(before, other));
        }
      });
    }
    return { sums, counts };
  }
  return { add, read };
}

/** One reading of the rows gives both the levels' sums and the Gram matrix of the coded design. */
function sumByLevel(design: Design, narrow: Design, slices: number, job: Job) {
  return withWorkspaceAsync(async (space) => {
    const share = new Share(space, narrow, slicedSummation(slices));
    const packer = share.accumulator.packer as Packer;
    const { stager } = packer;
    const [levels, prepare] = [openLevels(space, design, packer, slices > 0), stager.onSlab];
    stager.onSlab = (rows) => {
      prepare?.(rows);
      levels.add(rows);
    };
    const total = design.data.rows;
    share.assign(0, total);
    try {
      await eachBlock(job, stager, { total, width: 4 * narrow.width }, () => share.addNext());
    } catch (error) {
      // The same fault is reported with the column that it has among the indicators.
      const expanded = new Stager(space, design.data, design.width);
      expanded.confine(Math.max(0, stager.position - stager.capacity), stager.position);
      expanded.read(stager.capacity, () => {});
      throw error;
    }
    return { block: await job.run(share.sums()), ...(await job.run(levels.read())) };
  });
}

async function levelGram(design: Design, slices: number, job: Job): Promise<GramSums> {
  const { width } = design;
  const { places, numeric, categories } = layoutOf(design);
  const data = { ...design.data, x: design.data.x.coded as Table };
  // The codes stay among its columns, so that it drops the same rows.
  const narrow = withLinkOf(design, plainDesign(data, design.basis));
  const [shift, peak, products] = [floats(width), floats(width), floats(width)];
  for (const j of numeric) narrow.shift[j] = shift[places[j]] = design.shift[places[j]];
  const { block: pass, sums, counts } = await sumByLevel(design, narrow, slices, job);
  const block = gramOf(narrow, pass, { products: 0 });
  const value = new Wide();
  for (const i of numeric) {
    peak[places[i]] = block.peak[i];
    for (const j of numeric)
      if (j <= i) value.load(block.sums, i * narrow.width + j).store(sums, places[i] * width + places[j]);
  }

  for (let level = 0; level < width; level++) {
    if (counts[level] === 0) continue;
    value.load(sums, level * width + width - 1).store(sums, level * width + level);
    peak[level] = Math.sqrt(value.hi) || Number.MIN_VALUE;
    for (const j of numeric)
      if (places[j] > level) value.load(sums, level * width + places[j]).store(sums, places[j] * width + level);
  }
  // A level that every row has is a constant, which must equal its shift.
  for (let level = 0; level < width; level++) {
    if (counts[level] < Math.max(block.count, 1)) continue;
    [shift[level], peak[level]] = [1, 0];
    for (let j = 0; j < width; j++)
      value
        .set(0)
        .store(sums, level * width + j)
        .store(sums, j * width + level);
  }

  // Each addition is off by under 4ε² of the sizes summed so far. Scaled to a unit diagonal, a category's errors with
  // one numeric column, or with another category, then have a norm under that times the most additions.
  const summing = 4 * EPSILON_64 ** 2 * (largestMagnitude(counts) + 2) * (2 * categories.length + numeric.length);
  const rounding = Math.sqrt(summing + slicedRounding(slices, data.rows));
  for (let j = 0; j < width; j++) products[j] = rounding * Math.sqrt(sums.hi[j * width + j]);
  return { count: block.count, shift, sums, peak, noise: { products, values: floats(width) } };
}

/** The numeric columns' block has this many slices, of which three would have more digits than a level's sums. */
export function levelMethod(slices: 0 | 1 | 2): GramMethod {
  return {
    ...slicedMethod(slices),
    suits: ({ data, program }) => !!data.x.coded && !program,
    cost: (design) => levelCost(design) * (1 + slices / 2),
    run: (design, job) => levelGram(design, slices, job),
  };
}
