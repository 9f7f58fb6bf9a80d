// The Gram matrix of a table with categories, at a cost a row that does not grow with their levels. A level's row of
// it is the sum of the rows that have that level, and the numeric columns' block comes from the general kernel.
import { floats } from '../../../base/floats.js';
import { EPSILON_64 } from '../../../base/numbers.js';
import { inTurn } from '../../../base/steps.js';
import { Wide, type WideArray, wideArray, widen } from '../../../base/wide.js';
import type { Job } from '../../../job/job.js';
import { largestMagnitude } from '../../../linalg/dense.js';
import { codedColumns, firstIndicated, type Schema } from '../../../rows/schema.js';
import { Stager } from '../../../rows/stager.js';
import type { Table } from '../../../rows/table.js';
import { withWorkspaceAsync } from '../../../simd/workspace.js';
import type { GramMethod, GramSums } from '../../backend.js';
import { type Design, plainDesign } from '../../design.js';
import { rowValuesOf, withLinkOf } from '../../link.js';
import { eachBlock } from '../accumulators/blocks.js';
import { type SlicedMethod, slicedMethod } from './dense.js';

/** Adding a value to a level's sums takes as long as this many of the general kernel's multiply-adds. */
const SUM_COST = 40;

function levelCost({ data: { x }, features, width }: Design): number {
  const narrow = width - features + (x.coded as Table).cols;
  const categories = (x.schema as Schema).filter(({ levels }) => levels).length;
  return (narrow * narrow) / 2 + SUM_COST * (categories + 1) * (narrow - categories / 2);
}

/** Where the columns of the coded design lie in the whole one. A category's place is that of its first indicator. */
function layoutOf({ data, features, width }: Design) {
  const [places, numeric, categories, skipped]: number[][] = [[], [], [], []];
  for (const { category, first } of codedColumns(data.x.schema as Schema)) {
    (category ? categories : numeric).push(places.length);
    places.push(first);
    if (category) skipped.push(firstIndicated(category));
  }
  for (let j = features; j < width; j++) numeric.push(places.push(j) - 1);
  return { places, numeric, categories, skipped };
}

/** What a pass adds up: each level's count, and in its row of `sums`, its sums with earlier categories and the rest. */
interface Levels {
  readonly sums: WideArray;
  readonly counts: Float64Array;
}

/** Adds each term to `column` of the row that starts at its place. It is `Wide.add`, written out to stay in registers. */
function scatter({ hi, lo }: WideArray, places: Int32Array, column: number, terms: WideArray, rows: number): void {
  const { hi: termsHi, lo: termsLo } = terms;
  for (let row = 0; row < rows; row++) {
    if (places[row] < 0) continue;
    const at = places[row] + column;
    const before = hi[at];
    const term = termsHi[row];
    const sum = before + term;
    const part = sum - before;
    const small = before - (sum - part) + (term - part) + (lo[at] + termsLo[row]);
    const large = sum + small;
    hi[at] = large;
    lo[at] = small - (large - sum);
  }
}

/** Sets `terms` to a staged column less its shift, times any weights. */
function shiftColumn(
  memory: Float64Array,
  from: number,
  step: number,
  shift: number,
  rows: number,
  terms: WideArray,
  weights?: Float64Array,
): void {
  const value = new Wide();
  for (let row = 0; row < rows; row++, from += step) {
    value.set(memory[from]).add(-shift);
    if (weights) value.multiply(weights[row]);
    value.store(terms, row);
  }
}

async function sumByLevel(design: Design, narrow: Design, job: Job): Promise<Levels> {
  const { data } = narrow;
  const { width, shift, targets } = design;
  const { places, numeric, categories, skipped } = layoutOf(design);
  const { cols } = data.x;
  const [sums, counts] = [wideArray(width * width), floats(width)];
  // The first slab would otherwise be the first to touch a page in every row.
  const touch = (level: number) => {
    sums.hi[level * width] = sums.lo[level * width] = 0;
  };
  await job.run(inTurn(width, width, touch));
  return withWorkspaceAsync(async (space) => {
    const stager = new Stager(space, data, 1);
    const { capacity } = stager;
    const values = rowValuesOf(space, narrow, stager, stager.x);
    const [terms, weights] = [wideArray(capacity), widen(floats(capacity).fill(1))];
    // For each category, the column of each row's level and where its row of sums starts. The reference has neither.
    const [columns, starts] = [0, 0].map(() => categories.map(() => new Int32Array(capacity)));
    const pairs = new Int32Array(capacity);
    const addSlab = (rows: number) => {
      values.update?.(rows);
      const memory = space.f64;
      const [x, y, staged] = [stager.x >>> 3, values.targets >>> 3, values.weights >>> 3];
      for (let row = 0; staged && row < rows; row++) weights.hi[row] = memory[staged + row] * data.weightScale;
      categories.forEach((j, c) => {
        const [own, start, first, least] = [columns[c], starts[c], places[j], skipped[c]];
        for (let row = 0, from = x + j; row < rows; row++, from += cols) {
          const level = (memory[from] | 0) - least;
          own[row] = first + level;
          start[row] = level >= 0 ? own[row] * width : -1;
          if (level >= 0) counts[first + level]++;
        }
        scatter(sums, start, width - 1, weights, rows);
        for (let earlier = 0; earlier < c; earlier++) {
          const [other, otherStart] = [columns[earlier], starts[earlier]];
          for (let row = 0; row < rows; row++)
            pairs[row] = (start[row] | otherStart[row]) < 0 ? -1 : start[row] + other[row];
          scatter(sums, pairs, 0, weights, rows);
        }
      });
      for (const j of numeric.slice(0, -1)) {
        const [from, step] = j < cols ? [x + j, cols] : [y + j - cols, targets];
        shiftColumn(memory, from, step, shift[places[j]], rows, terms, staged ? weights.hi : undefined);
        for (const start of starts) scatter(sums, start, places[j], terms, rows);
      }
    };
    try {
      await eachBlock(job, stager, { total: data.rows, width: 8 * places.length }, () => stager.readSlab(addSlab));
    } catch (error) {
      // The same fault is reported with the column that it has among the indicators.
      const expanded = new Stager(space, design.data, width);
      expanded.confine(Math.max(0, stager.position - stager.capacity), stager.position);
      expanded.read(stager.capacity, () => {});
      throw error;
    }
    return { sums, counts };
  });
}

async function levelGram(design: Design, general: SlicedMethod, job: Job): Promise<GramSums> {
  const { width } = design;
  const { places, numeric, categories } = layoutOf(design);
  const data = { ...design.data, x: design.data.x.coded as Table };
  // The codes stay among its columns, so that it drops the same rows.
  const narrow = withLinkOf(design, plainDesign(data, design.basis));
  const { sums, counts } = await sumByLevel(design, narrow, job);
  const [shift, peak, products] = [floats(width), floats(width), floats(width)];
  for (const j of numeric) narrow.shift[j] = shift[places[j]] = design.shift[places[j]];
  const block = await general.run(narrow, job.quiet());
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
  const rounding = Math.sqrt(summing + general.rounding(design));
  for (let j = 0; j < width; j++) products[j] = rounding * Math.sqrt(sums.hi[j * width + j]);
  return { count: block.count, shift, sums, peak, noise: { products, values: floats(width) } };
}

/** The numeric columns' block has this many slices, of which three would have more digits than a level's sums. */
export function levelMethod(slices: 0 | 1 | 2): GramMethod {
  const general = slicedMethod(slices);
  return {
    ...general,
    suits: ({ data, program }) => !!data.x.coded && !program,
    cost: (design) => levelCost(design) * (1 + slices / 2),
    run: (design, job) => levelGram(design, general, job),
  };
}
