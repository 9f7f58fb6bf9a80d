import { tabulate } from '../../../base/floats.js';
import { Stager } from '../../../rows/stager.js';
import type { Workspace } from '../../../simd/workspace.js';
import type { Design } from '../../design.js';
import type { Accumulator } from './accumulator.js';
import { intervalsOf } from './intervals.js';
import { Totals } from './totals.js';

/** A sum takes this many terms one after another, so runs are short. */
export const SPLINE_RUN_ROWS = 512;
/** Values in the `splines` kernel's parameters before the knots. */
const HEADER = 4;

/** How `splineSums` lays out a design's columns. */
export interface SplineLayout {
  readonly splines: { input: number; intervals: number; slot: number; knots: Float64Array }[];
  /** The inputs that stand as they are. */
  readonly copied: number[];
  readonly firstPlain: number;
  /** The slot of each column of Z. */
  readonly slots: number[];
}

/** Undefined unless the basis has cubic splines that stay level past their knots, and nothing else but plain columns. */
export function splineLayoutOf({ program, targets }: Design): SplineLayout | undefined {
  if (program?.products) return undefined;
  const [splines, copied, places]: [SplineLayout['splines'], number[], number[]] = [[], [], []];
  let firstPlain = 0;
  for (const { inputs, evaluation } of program?.sections ?? []) {
    if (!evaluation) {
      for (const input of inputs) places.push(-copied.push(input));
      continue;
    }
    const { kernel, parameters, count } = evaluation;
    if (kernel !== 'splines' || parameters?.[0] !== 3 || parameters[3] !== 0) return undefined;
    splines.push({ input: inputs[0], intervals: parameters[1], slot: firstPlain, knots: parameters.subarray(HEADER) });
    for (let j = 0; j < count; j++) places.push(firstPlain + j);
    firstPlain += parameters[1] + 3;
  }
  const slots = places.map((place) => (place < 0 ? firstPlain - place - 1 : place));
  for (let j = 0; j <= targets; j++) slots.push(firstPlain + copied.length + j);
  return splines.length > 0 ? { splines, copied, firstPlain, slots } : undefined;
}

function withReciprocals(knots: Float64Array): Float64Array {
  return tabulate(4 * knots.length, (at) => {
    const [reach, knot] = [Math.floor(at / knots.length), at % knots.length];
    return reach ? 1 / (knots[knot + reach] - knots[knot]) : knots[knot];
  });
}

export function splineAccumulator(space: Workspace, design: Design): Accumulator {
  const { data, targets, shift } = design;
  const { splines, copied, firstPlain, slots } = splineLayoutOf(design) as SplineLayout;
  const size = slots[slots.length - 1] + 1;
  const stager = new Stager(space, data, 1);
  const totals = new Totals(space, size, size, true);
  const integers = splines.flatMap(({ input, intervals, slot, knots }) => [
    input,
    intervals,
    slot,
    space.copyIn(withReciprocals(knots)),
    intervalsOf(space, stager, data.x.cols, input, knots.subarray(3, -3)),
  ]);
  const shifts = space.copyIn(shift.filter((_, j) => slots[j] >= firstPlain));
  const [scratch, records] = [
    space.zeros(6 * splines.length + size - firstPlain + 1),
    space.allocate(integers.length + copied.length),
  ];
  new Int32Array(space.f64.buffer, records).set([...integers, ...copied]);
  const { x, y, weights } = stager;
  const { splineSums } = space.kernels;
  const sources = records + 4 * integers.length;
  const addSlab = (rows: number) =>
    splineSums(
      x,
      data.x.cols,
      y,
      targets,
      weights,
      rows,
      data.weightScale,
      records,
      splines.length,
      sources,
      copied.length,
      shifts,
      firstPlain,
      scratch,
      totals.recent,
      totals.stride * 8,
    );
  return { stager, totals, addNext: () => stager.readSlab(addSlab) };
}
