// The Gram matrix of a table with categories, at a cost a row that does not grow with their levels. A level's row of
// it is the sum of the rows that have that level, and the numeric columns' block comes from the general kernel.
import { GramianError } from '../../../base/errors.js';
import { floats } from '../../../base/floats.js';
import { EPSILON_64 } from '../../../base/numbers.js';
import { inTurn } from '../../../base/steps.js';
import { Wide, type WideArray, wideArray } from '../../../base/wide.js';
import type { Job } from '../../../job/job.js';
import { largestMagnitude } from '../../../linalg/dense.js';
import { codedColumns, firstIndicated, type Schema } from '../../../rows/schema.js';
import { Stager } from '../../../rows/stager.js';
import type { Table } from '../../../rows/table.js';
import { type Workspace, withWorkspace } from '../../../simd/workspace.js';
import type { GramMethod, GramSums } from '../../backend.js';
import { type Design, plainDesign } from '../../design.js';
import { withLinkOf } from '../../link.js';
import { slicedRounding } from '../../rounding.js';
import { levelLayoutOf } from '../accumulators/levels.js';
import type { Levels } from '../accumulators/summation.js';
import { sumRows } from '../threads/sum-rows.js';
import { gramOf, slicedMethod } from './dense.js';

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

/** Each level's count, and in its row of `sums`, its sums with earlier categories and the rest. */
function* readLevels(design: Design, narrow: Design, summation: Levels, totals: WideArray) {
  const { width } = design;
  const { places, numeric, categories, skipped, sizes } = layoutOf(design);
  const { count, tables } = levelLayoutOf(narrow, summation);
  const [sums, counts, value] = [wideArray(width * width), floats(width), new Wide()];
  const columnOf = (c: number, level: number) => places[categories[c]] + level - skipped[c];
  for (const [c, table] of tables.entries()) {
    yield* inTurn(sizes[c] - skipped[c], 4 * width, (index) => {
      const level = skipped[c] + index;
      const [own, row] = [table.sums + level * (count + 2), columnOf(c, level) * width];
      counts[columnOf(c, level)] = totals.hi[own + count];
      for (const [k, j] of numeric.entries()) value.load(totals, own + k).store(sums, row + places[j]);
      for (let before = 0; before < c; before++) {
        const pairs = table.pairs + level * table.earlier + tables[before].earlier;
        for (let other = skipped[before]; other < sizes[before]; other++)
          value.load(totals, pairs + other).store(sums, row + columnOf(before, other));
      }
    });
  }
  return { sums, counts };
}

/** Throws for the first bad value, with the column that it has among the indicators. */
function nameFault(space: Workspace, design: Design, narrow: Design): void {
  const [coded, expanded] = [narrow, design].map(({ data, width }) => new Stager(space, data, width));
  try {
    coded.read(design.data.rows, () => {});
  } catch {
    expanded.confine(Math.max(0, coded.position - coded.capacity), coded.position);
    expanded.read(coded.capacity, () => {});
  }
}

/** One reading of the rows gives both the levels' sums and the Gram matrix of the coded design. */
async function sumByLevel(design: Design, narrow: Design, summation: Levels, job: Job) {
  const block = await sumRows(narrow, summation, job).catch((error) => {
    if (error instanceof GramianError && error.row !== undefined)
      withWorkspace((space) => nameFault(space, design, narrow));
    throw error;
  });
  return { block, ...(await job.run(readLevels(design, narrow, summation, block.further as WideArray))) };
}

async function levelGram(design: Design, slices: number, job: Job): Promise<GramSums> {
  const { width } = design;
  const { places, numeric, categories, sizes } = layoutOf(design);
  const data = { ...design.data, x: design.data.x.coded as Table };
  // The codes stay among its columns, so that it drops the same rows.
  const narrow = withLinkOf(design, plainDesign(data, design.basis));
  const [shift, peak, products] = [floats(width), floats(width), floats(width)];
  for (const j of numeric) narrow.shift[j] = shift[places[j]] = design.shift[places[j]];
  const {
    block: pass,
    sums,
    counts,
  } = await sumByLevel(design, narrow, { kind: 'levels', slices, categories, sizes }, job);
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
