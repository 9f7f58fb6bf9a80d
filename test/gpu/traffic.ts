// What a call sends, dispatches and reads back. These counts are the same on any adapter.
import { expect } from 'chai';
import { bspline, fitLinear, fitRidgeCV, product, upload } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range, toMatrix } from '../support/arrays.ts';
import { expectClose, expectNoFallback } from '../support/expect.ts';
import { expectLinearContract } from '../support/linear.ts';
import { randomProblem } from '../support/problems.ts';
import { trafficOf, withBindingsOf, withNoRoom } from '../support/traffic.ts';

const [ROWS, COLS] = [4000, 3];
const INPUT_BYTES = 8 * ROWS * (COLS + 1);
/** Descriptions of the columns, and coefficients. */
const SPARE_BYTES = 2000;

/** A late row makes the columns nearly dependent. A sample misses it, so the first pass is too coarse. */
function misleading() {
  const { x, y } = randomProblem(ROWS, COLS, 1, 0.5);
  x[ROWS - 2] = x[ROWS - 2].map(() => 1e7);
  return { x, y };
}

export const trafficCases: Case[] = [
  {
    name: 'a pass sends its input once, and has one readback however many its blocks',
    async run(context) {
      const device = context.device as GPUDevice;
      const problem = randomProblem(ROWS, COLS);
      const [x, y] = [toMatrix(problem.x), Float64Array.from(problem.y)];
      const fit = () => fitLinear(x, y, { ...context.options, tolerance: 1e-3 });
      const [whole] = await trafficOf(device, fit);
      expect(whole.dispatches, 'dispatches for one block').to.be.within(7, 8);
      const [cut, model] = await trafficOf(device, () => withBindingsOf(device, 2 ** 15, fit));
      expect(cut.dispatches, 'dispatches for several').to.be.at.least(3 * whole.dispatches);
      expectNoFallback(context, model.diagnostics);
      for (const { sent, received, readbacks } of [whole, cut]) {
        expect(sent - INPUT_BYTES).to.be.within(0, SPARE_BYTES);
        expect(received).to.be.below(2 * SPARE_BYTES);
        expect(readbacks).to.equal(1);
      }
      const [applied] = await trafficOf(device, () => model.predict(x, context.options));
      expect(applied.sent - x.data.byteLength).to.be.within(0, SPARE_BYTES);
      expect(applied.received - 8 * ROWS).to.be.within(0, SPARE_BYTES);
      expect(applied.readbacks).to.equal(1);
    },
  },
  {
    name: 'a finer pass sends nothing again, unless the device had no room to keep the rows',
    async run(context) {
      const device = context.device as GPUDevice;
      const problem = misleading();
      const fit = () =>
        withBindingsOf(device, 2 ** 15, () => fitLinear(problem.x, problem.y, { ...context.options, tolerance: 1e-3 }));
      const [kept, model] = await trafficOf(device, fit);
      const { passes } = model.diagnostics;
      expectNoFallback(context, model.diagnostics);
      expect(passes).to.be.at.least(2);
      expect(kept.readbacks).to.equal(passes);
      expect(kept.sent - INPUT_BYTES).to.be.within(0, SPARE_BYTES);

      const [streamed, same] = await withNoRoom(device, () => trafficOf(device, fit));
      expect(streamed.sent - kept.sent, 'x again for each further pass').to.equal((passes - 1) * 8 * ROWS * COLS);
      expect(same.coefficients).to.deep.equal(model.coefficients);
    },
  },
  {
    name: 'shuffled folds read their rows in place, and send only their numbers',
    async run(context) {
      const { x, y } = randomProblem(ROWS, COLS);
      const options = { ...context.options, folds: 4, shuffle: true, alphas: [1, 100] };
      const [{ sent }, { model }] = await trafficOf(context.device as GPUDevice, () => fitRidgeCV(x, y, options));
      expectNoFallback(context, model.diagnostics);
      expect(sent - INPUT_BYTES - 4 * ROWS * model.diagnostics.passes).to.be.within(0, 4 * SPARE_BYTES);
    },
  },
  {
    name: 'tight fits of resident rows have their residual sums from the device, by an anchor, a refinement or 64 bits',
    async run(context) {
      for (const [noise, precision, passes] of [
        [4e-4, 'i32', 1],
        [1e-6, 'i32', 2],
        [1e-9, 'i64', 2],
      ] as const) {
        const problem = randomProblem(ROWS, COLS, 1, noise);
        const [x, y] = await Promise.all([upload(problem.x, context.options), upload(problem.y, context.options)]);
        const [{ sent }, model] = await trafficOf(context.device as GPUDevice, () => fitLinear(x, y, context.options));
        for (const each of [x, y]) each.dispose();
        expectNoFallback(context, model.diagnostics);
        expect(model.diagnostics, `at noise ${noise}`).to.include({ precision, passes });
        expect(sent).to.be.below(SPARE_BYTES);
        await expectLinearContract(context, problem, model);
      }
    },
  },
  {
    name: "a table's column of vectors goes up as it lies, beside numbers and text, and stays with upload",
    async run(context) {
      const device = context.device as GPUDevice;
      const { x, y } = randomProblem(ROWS, COLS);
      const rounded = x.map((row, k) => [...row.map(Math.fround), k % 2]);
      const vectors = { data: Float32Array.from(x.flat()), rows: ROWS, cols: COLS };
      const table = { vectors, kind: x.map((_, k) => 'ab'[k % 2]), y: Float64Array.from(y) };
      const data = await upload(table, context.options);
      for (const [input, bytes] of [
        [table, (4 * COLS + 4 + 8) * ROWS],
        [data, 0],
      ] as const) {
        const [{ sent }, model] = await trafficOf(device, () => fitLinear(input, { ...context.options, target: 'y' }));
        expectNoFallback(context, model.diagnostics);
        expect(sent - bytes).to.be.within(0, SPARE_BYTES);
        await expectLinearContract(context, { x: rounded, y }, model);
      }
      data.dispose();
    },
  },
  {
    name: 'a product of a spline, a number and a category is formed on the device, in any units',
    async run(context) {
      const problem = randomProblem(ROWS, COLS);
      const basis = product([{ columns: 'a', basis: bspline({ count: 3 }) }, { columns: 'b' }, { columns: 'kind' }]);
      for (const unit of [1e-20, 1e20]) {
        const table = {
          a: Float64Array.from(problem.x, (_, k) => k % 101),
          b: Float64Array.from(problem.x, (row) => unit * row[1]),
          kind: problem.x.map((_, k) => 'pq'[k % 2]),
          y: Float64Array.from(problem.x, (row, k) => row[0] + (k % 2) * (k % 101) * row[1]),
        };
        const fitOn = (options = {}) => fitLinear(table, { ...options, target: 'y', basis });
        const [{ sent }, model] = await trafficOf(context.device as GPUDevice, () => fitOn(context.options));
        expectNoFallback(context, model.diagnostics);
        expect(sent - (3 * 8 + 4) * ROWS).to.be.within(0, 4 * SPARE_BYTES);
        const known = await fitOn({ backend: 'cpu', tolerance: 1e-10 });
        expectClose(await model.predict(table, context.options), await known.predict(table, { backend: 'cpu' }));
        expectClose([model.residualSumOfSquares as number], [known.residualSumOfSquares as number]);
      }
    },
  },
  {
    name: 'a stream sends each row once, float32 as it is, and after its first chunk takes large ones, with a readback each',
    async run(context) {
      const device = context.device as GPUDevice;
      const y = Float64Array.from(range(2 ** 16, (k) => (k % 100) + (k % 7)));
      for (const Type of [Float64Array, Float32Array]) {
        const x = new Type(y.length).map((_, k) => k % 100);
        const batches = range(3, () => ({ x, y }));
        const fit = () => fitLinear(() => batches, { ...context.options, tolerance: 1e-3 });
        const [{ sent, readbacks }, model] = await trafficOf(device, fit);
        expectNoFallback(context, model.diagnostics);
        expect(sent - batches.length * (x.byteLength + y.byteLength)).to.be.within(0, SPARE_BYTES);
        expect(readbacks).to.equal(2);
      }
    },
  },
];
