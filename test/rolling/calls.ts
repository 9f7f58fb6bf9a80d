import { expect } from 'chai';
import { fitRolling, type Progress, upload } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectError, failureOf } from '../support/expect.ts';
import { termsAt } from './accuracy.ts';

/** y = 1 + 2t, and 5 more for the kind "b", which first appears in row `late`. */
function series(rows: number, late: number) {
  const kind = range(rows, (t) => (t >= late && t % 2 ? 'b' : 'a'));
  return { t: range(rows, (t) => t), kind, y: kind.map((level, t) => 1 + 2 * t + (level === 'b' ? 5 : 0)) };
}

export const callCases: Case[] = [
  {
    name: 'columns, objects and resident rows give the same fit, on the CPU under any backend',
    async run({ options, backend }) {
      const table = series(12, 7);
      const objects = table.t.map((t) => ({ t, kind: table.kind[t], y: table.y[t] }));
      const resident = await upload(table, options);
      for (const rows of [table, objects, resident]) {
        const fit = await fitRolling(rows, { ...options, target: 'y', window: 4 });
        expect(fit.featureNames).to.deep.equal(['t', 'kind=b']);
        expectClose([...termsAt(fit, 6), ...termsAt(fit, 7)], [1, 2, 0, 1, 2, 5], 1e-12);
        expect([...fit.ranks]).to.deep.equal([0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 2]);
        expect(fit.diagnostics.backend).to.equal(backend);
        expect('fallback' in fit.diagnostics).to.equal(backend === 'webgpu');
        expect(structuredClone(fit)).to.deep.equal(fit);
      }
      resident.dispose();
    },
  },
  {
    name: "a stream's windows span its chunks, with a late level",
    backends: ['cpu'],
    async run() {
      const table = series(140_000, 139_000);
      function* batches() {
        for (let start = 0; start < 140_000; start += 20_000)
          yield Object.fromEntries(
            Object.entries(table).map(([name, all]) => [name, all.slice(start, start + 20_000)]),
          );
      }
      const fit = await fitRolling(batches(), { target: 'y', window: 10 });
      const expected = range(140_000 - 9, (i) => [2, i + 9 > 139_000 ? 5 : 0]);
      expectClose(fit.coefficients.data.subarray(18), expected.flat(), 1e-9);
    },
  },
  {
    name: 'too few rows give NaN, and bad input an error that names its cause',
    backends: ['cpu'],
    async run() {
      const xy = [1, 2, 4, 8];
      expect([...(await fitRolling(xy, xy, { window: 1e12 })).r2]).to.deep.equal(range(4, () => Number.NaN));
      const gapped = await fitRolling(range(7, Number), [0, 1, null, null, null, 5, 6], { window: 2, missing: 'drop' });
      expect([...gapped.coefficients.data]).to.deep.equal([NaN, 1, NaN, NaN, NaN, NaN, 1]);
      expect([...gapped.counts]).to.deep.equal([1, 2, 1, 0, 0, 1, 2]);

      const call =
        (options: object, x: unknown = xy, y: unknown = xy) =>
        () =>
          fitRolling(x as never, y as never, { window: 3, ...options });
      for (const window of [undefined, 0, 2.5, '3', Number.NaN, 1])
        await expectError(call({ window }), 'INVALID_OPTION', 'window');
      await expectError(call({ minRows: 4 }), 'INVALID_OPTION', 'minRows');
      await expectError(call({}, [1, 2, null, 8]), 'NON_FINITE', 'x[2]', "'drop'");
      await expectError(call({ missing: 'drop' }, xy, [1, 2, 3, Infinity]), 'NON_FINITE', 'y[3]');
      await expectError(call({ weights: [1, NaN, 1, 1] }), 'NON_FINITE', 'weights[1]');
      await expectError(call({ weights: [0, 0, 0, 0] }), 'NO_ROWS', 'weights');
      await expectError(call({}, [], []), 'NO_ROWS');
      await expectError(
        call(
          {},
          xy,
          xy.map((value) => [value, 1]),
        ),
        'SHAPE',
        'one target',
      );
      await expectError(
        call(
          {},
          xy.map(() => range(300, Number)),
        ),
        'TOO_WIDE',
        '256',
      );
      await expectError(call({}, [1, 2, 4, 1e200]), 'OUT_OF_RANGE', 'rows 1 to 3', 'too much');
      await expectError(call({}, [1e-200, 2e-200, 4e-200, 1]), 'OUT_OF_RANGE', 'rows 0 to 2', 'too little');
    },
  },
  {
    name: 'progress rises to the last row, and an abort stops the call part way',
    backends: ['cpu'],
    async run() {
      const x = new Float64Array(80_000).map((_, row) => Math.sin(row));
      const [reports, control] = [[] as Progress[], new AbortController()];
      await fitRolling(x, x, { window: 50, onProgress: (progress) => reports.push(progress) });
      expect(reports.length).to.be.above(1);
      expect(reports.at(-1)).to.deep.equal({ phase: 'rows', rows: 80_000, total: 80_000 });
      const onProgress = (progress: Progress) => control.abort(progress);
      const aborted = await failureOf(() => fitRolling(x, x, { window: 50, signal: control.signal, onProgress }));
      expect(aborted).to.deep.equal(reports[0]);
    },
  },
];
