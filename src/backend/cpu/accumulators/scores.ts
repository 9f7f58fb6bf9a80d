// ZW, written out row by row. The totals hold only the sums of squares from which its error is bounded.
import { finish } from '../../../base/steps.js';
import type { Workspace } from '../../../simd/workspace.js';
import type { Design } from '../../design.js';
import { Packer } from '../../packer.js';
import type { Accumulator } from './accumulator.js';
import { openScorer } from './products.js';
import type { Operand, Scores } from './summation.js';
import { Totals } from './totals.js';

/** Up to this width, a plain dot product sums no more terms in a row than a tile does. */
const DOT_WIDTH = 512;

/** One vector does not repay packing. Its pass measures no peaks. */
export function takesDots({ data, width }: Design, { count, arithmetic }: Operand): boolean {
  return count === 1 && arithmetic === 'f64' && !data.weights && width <= DOT_WIDTH;
}

/** `next` writes the next rows' outputs to `to`, row-major, and adds the squares of their scores to `squares`. */
function byTiles(space: Workspace, design: Design, { operand, gains, offsets }: Scores, squares: number) {
  const { packer, blockRows, scores, stride, scoreNext } = finish(openScorer(space, design, operand, true));
  const [to, gainsAt, offsetsAt] = [blockRows * operand.count, stride, stride].map((length) => space.zeros(length));
  space.f64.set(gains, gainsAt / 8);
  space.f64.set(offsets, offsetsAt / 8);
  const next = () => {
    const rows = scoreNext();
    space.kernels.finishScores(scores, stride * 8, rows, operand.count, gainsAt, offsetsAt, squares, to);
    return rows;
  };
  return { packer, to, next };
}

function byDots(space: Workspace, design: Design, { operand }: Scores) {
  const packer = new Packer(space, design, { deferChecks: true });
  const { stager, frames, sources } = packer;
  const [sums, to] = [space.zeros(2 * stager.capacity), space.allocate(stager.capacity)];
  frames.write(
    'scale',
    design.shift.map((_, j) => operand.columns[4 * j]),
  );
  const addSlab = (rows: number) => {
    for (const source of sources) {
      const { address, rowBytes, firstQuad, quads } = source;
      const last = source === sources.at(-1);
      space.kernels.dotQuads(address, rowBytes, rows, firstQuad, quads, frames.address, sums, last ? to : 0);
    }
  };
  return { packer, to, next: () => stager.readSlab(addSlab) };
}

/** Its one row of totals has the scaled columns' sums of squares, and its sizes have those of the scores. */
export function scoreAccumulator(space: Workspace, design: Design, summation: Scores): Accumulator {
  const { count } = summation.operand;
  const totals = new Totals(space, 1, Math.max(design.width, count));
  const { packer, to, next } = takesDots(design, summation.operand)
    ? byDots(space, design, summation)
    : byTiles(space, design, summation, totals.recentSizes);
  const { stager, frames } = packer;
  let [output, written]: [Float64Array | undefined, number] = [undefined, 0];
  return {
    stager,
    frames,
    totals,
    rounded: true,
    writeTo(given) {
      [output, written] = [given, 0];
    },
    addNext() {
      const rows = next();
      output?.set(space.f64.subarray(to / 8, to / 8 + rows * count), written);
      written += rows * count;
      return rows;
    },
    endRun() {
      frames.read('energy', space.f64.subarray(totals.recent / 8));
      frames.clearEnergy();
    },
  };
}
