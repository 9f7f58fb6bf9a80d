// Fixes what a basis takes from the data.

import { GramianError } from '../base/errors.js';
import { FEW_ROUNDINGS } from '../base/numbers.js';
import { inStretches, STEP_WORK, type Steps } from '../base/steps.js';
import type { Basis } from '../basis/basis.js';
import { needsQuantiles, place } from '../basis/basis.js';
import { blocksOf } from '../basis/change-of-basis.js';
import { identity } from '../basis/identity.js';
import type { Range } from '../basis/kind.js';
import { DistinctSample, quantileInputs, withQuantileKnots } from '../basis/quantiles.js';
import { type Dataset, mayDropRows, noRowsError, unlessEmpty } from '../rows/dataset.js';
import { knownRanges } from '../rows/on-device.js';
import { inputNames, type Schema, sourceColumns } from '../rows/schema.js';
import { LONG_SLAB_ROWS, Stager } from '../rows/stager.js';
import { sampleOf } from '../rows/subset.js';
import type { Table } from '../rows/table.js';
import { type Workspace, withWorkspaceSteps } from '../simd/workspace.js';
import { type Design, LEAST_MAGNITUDE, plainDesign } from './design.js';

/** The range of each column of x, over the rows that count. */
export function* rangesOf(data: Dataset): Steps<Range[]> {
  const known = !mayDropRows(data) && knownRanges(data.x);
  if (known) return known;
  return yield* withWorkspaceSteps((space) => scanRanges(space, data));
}

function* scanRanges(space: Workspace, data: Dataset): Steps<Range[]> {
  const { cols } = data.x;
  const { copyColumns, widenRange } = space.kernels;
  const read = mayDropRows(data) ? data : { ...data, y: undefined, weights: undefined };
  const stager = new Stager(space, read, 1, true, LONG_SLAB_ROWS);
  const ends = space.copyIn(new Float64Array(2 * cols).map((_, end) => (end % 2 ? -1 : 1) * Number.MAX_VALUE));
  const column = cols > 1 ? space.allocate(stager.capacity) : 0;
  const widen = (first: number, count: number) => {
    for (let j = 0, from = stager.x + first * cols * 8; j < cols; j++, from += 8) {
      if (column) copyColumns(from, cols * 8, column, 8, count, 1);
      if (!widenRange(column || from, count, ends + j * 16)) stager.recheck();
    }
  };
  let rows = 0;
  const scan = (start: number, end: number) => {
    stager.confine(start, end);
    rows += stager.read(end - start, widen);
  };
  yield* inStretches(data.rows, scan, Math.ceil(STEP_WORK / cols));
  if (rows === 0) throw noRowsError(data);
  // Adding 0 turns −0 into 0, so that the order of the rows does not show.
  return Array.from({ length: cols }, (_, j) => [space.f64[ends / 8 + 2 * j] + 0, space.f64[ends / 8 + 2 * j + 1] + 0]);
}

/** Adds the rows that count to the sample of each of these columns. Their values must have been checked. */
function sampleColumns(data: Dataset, samples: ReadonlyMap<number, DistinctSample>): Steps<void> {
  const { cols } = data.x;
  return withWorkspaceSteps(function* (space) {
    const stager = new Stager(space, mayDropRows(data) ? data : { ...data, y: undefined, weights: undefined }, 1, true);
    const scratch = space.allocate(2 * stager.capacity + 2);
    const add = (first: number, count: number) => {
      for (const [j, sample] of samples) sample.add(space, stager.x + (first * cols + j) * 8, cols, count, scratch);
    };
    const scan = (start: number, end: number) => {
      stager.confine(start, end);
      stager.read(end - start, add);
    };
    yield* inStretches(data.rows, scan, Math.ceil(STEP_WORK / 4 / cols));
  });
}

function isPoint([least, greatest]: Range): boolean {
  return greatest - least <= 2 * FEW_ROUNDINGS * Math.max(-least, greatest);
}

/** A steep basis function would magnify the roundings of a constant input, so such an input is made one number. */
export function* withSteadyInputs(data: Dataset): Steps<Dataset> {
  const { name, rows, cols, flat, schema, rowNumber, copyRows } = data.x;
  const suspects = (yield* unlessEmpty(rangesOf(sampleOf(data, 16))))?.some(
    (range) => range[0] !== 0 && isPoint(range),
  );
  const ranges = suspects ? yield* rangesOf(data) : [];
  const steady = [...ranges.keys()].filter((j) => ranges[j][0] < ranges[j][1] && isPoint(ranges[j]));
  if (steady.length === 0) return data;
  // With fewer digits, the other chunks of a stream come to the same number.
  const points = ranges.map(([least]) => Number(least.toPrecision(14)));
  const copySteady: Table['copyRows'] = (start, count, into, at) => {
    copyRows(start, count, into, at);
    for (const j of steady)
      for (let to = at + j; to < at + count * cols; to += cols) if (Number.isFinite(into[to])) into[to] = points[j];
  };
  return { ...data, x: { name, rows, cols, flat, schema, rowNumber, copyRows: copySteady } };
}

/** A part of the rows may have a tiny range, which the whole must outgrow. */
function checkedRange(ranges: readonly Range[], column: number, schema?: Schema, isPart = false): Range {
  const [least, greatest] = ranges[column];
  const size = Math.max(-least, greatest);
  if (size === 0 || (size > LEAST_MAGNITUDE && size < 1e130))
    return [least, isPoint(ranges[column]) ? least : greatest];
  if (isPart && size < 1) return [-LEAST_MAGNITUDE, LEAST_MAGNITUDE];
  const name = schema || ranges.length > 1 ? inputNames(schema, ranges.length)[column] : 'x';
  const message = `${name} reaches ${size.toExponential(0)}. Rescale it to between 1e-130 and 1e130.`;
  throw new GramianError('OUT_OF_RANGE', message, { column });
}

/** The basis as it would be placed on rows whose columns have these ranges. */
export function placeBasis(basis: Basis, ranges: readonly Range[], schema?: Schema, isPart = false): Basis {
  return place(basis, ranges.length, (column) => checkedRange(ranges, column, schema, isPart), schema);
}

/** For a basis whose ranges are the union of those of all the parts. */
export function refuseTinyRanges(basis: Basis): void {
  for (const { ranges } of blocksOf(basis).blocks) for (const column of ranges.keys()) checkedRange(ranges, column);
}

/** What a basis needs to know of a stream's columns, by name, since a late level moves them. */
export class StreamRanges {
  private readonly byName = new Map<string, Range>();
  private readonly samples = new Map<string, DistinctSample>();
  private inputs = 0;

  constructor(private readonly basis: Basis) {}

  *add(data: Dataset): Steps<void> {
    const own = yield* rangesOf(data);
    this.inputs = data.x.cols;
    const names = inputNames(data.x.schema, this.inputs);
    for (const [j, name] of names.entries()) {
      const [least, greatest] = this.byName.get(name) ?? own[j];
      this.byName.set(name, [Math.min(least, own[j][0]), Math.max(greatest, own[j][1])]);
    }
    if (!needsQuantiles(this.basis)) return;
    const inputs = quantileInputs(place(this.basis, this.inputs, () => [0, 1], data.x.schema));
    for (const j of inputs) this.samples.set(names[j], this.samples.get(names[j]) ?? new DistinctSample());
    yield* sampleColumns(data, new Map(inputs.map((j) => [j, this.samples.get(names[j]) as DistinctSample])));
  }

  /** `schema` has every level of the stream. With no rows, the basis stays as it is. */
  place(schema?: Schema): Basis {
    const { basis } = this;
    if (this.inputs === 0) return basis;
    const columns = schema && sourceColumns(schema);
    const rangeOf = (name: string, j: number): Range =>
      columns?.[j].levels ? [0, 1] : (this.byName.get(name) as Range);
    const names = inputNames(schema, this.inputs);
    const ranges = names.map(rangeOf);
    return withQuantileKnots(placeBasis(basis, ranges, schema), ranges, (j) => this.samples.get(names[j]));
  }
}

/** Placing a basis cannot pause, so one that asks for a range is stopped, and placed again once the rows are read. */
const RANGES_NEEDED = {};
function askForRanges(): never {
  throw RANGES_NEEDED;
}

function* placeOnRows(basis: Basis, data: Dataset, isPart: boolean): Steps<Basis> {
  const { cols, schema } = data.x;
  try {
    return place(basis, cols, askForRanges, schema);
  } catch (error) {
    if (error !== RANGES_NEEDED) throw error;
  }
  const ranges = yield* rangesOf(data);
  const placed = placeBasis(basis, ranges, schema, isPart);
  if (!needsQuantiles(placed)) return placed;
  const samples = new Map(quantileInputs(placed).map((j) => [j, new DistinctSample()]));
  yield* sampleColumns(data, samples);
  return withQuantileKnots(placed, ranges, (j) => samples.get(j));
}

/** The design of a dataset, with whatever its basis takes from the data fixed. */
export function* designOf(data: Dataset, basis: Basis = identity(), isPart = false): Steps<Design> {
  if (data.rows === data.zeroWeights) throw noRowsError(data);
  if (basis.kind === 'identity') return plainDesign(data, basis);
  const steady = yield* withSteadyInputs(data);
  return plainDesign(steady, yield* placeOnRows(basis, steady, isPart));
}
