import { type Entry, isMeasured, type Result, warmMedian } from '../harness/race.ts';
import { ask, withConnection } from '../harness/runtime.ts';
import { stage } from '../harness/stage.ts';
import { COLUMNS, CONDITIONING, ROWS } from '../problems/conditioning.ts';
import { sizeLabel } from '../problems/workloads.ts';
import { figure, printHeading, printTable } from '../report/markdown.ts';
import { describeRung, entryLabel } from '../report/results.ts';
import { peers, raceSelected, type Suite, selected } from './suite.ts';

/** A caller cannot name a precision. These tolerances lead gramian through its rungs as the problems get harder. */
const TOLERANCES = [1e-2, 1e-6, 1e-12];

const ENTRIES: Entry[] = [
  ...(['webgpu', 'cpu'] as const).flatMap((backend) =>
    TOLERANCES.map((tolerance): Entry => ({ name: 'gramian', settings: { backend, tolerance, threads: 1 } })),
  ),
  ...peers('jax-webgpu-lstsq', 'jax-webgpu', 'tfjs-webgpu', 'numpy-ts-f32', 'numpy-ts-f64'),
];

function cell(result: Result): string {
  if (!isMeasured(result)) return 'failed';
  const { digits, fittedDigits = 0, diagnostics } = result;
  const time = `${figure(warmMedian(result) ?? result.coldMs)} ms`;
  return `${digits.toFixed(1)} / ${fittedDigits.toFixed(1)}, ${time}${diagnostics ? ` (${describeRung(diagnostics)})` : ''}`;
}

export const accuracySuite: Suite = async (context) => {
  const { runtime, folder, options } = context;
  const problems = selected(CONDITIONING, options);
  if (problems.length === 0) return;
  const adapter = await withConnection(runtime, (host) => ask(host, 'adapter'));
  const columns: Result[][] = [];
  for (const problem of problems) columns.push(await raceSelected(context, stage(problem, folder), ENTRIES));

  printHeading(
    `Accuracy, ${runtime.name}`,
    `${sizeLabel(ROWS, COLUMNS)} with 10% noise. Correct digits of the coefficients / of the fitted values, and time. ` +
      `Above condition 1e9 the contract covers fitted values only. Adapter: ${adapter.name}.`,
  );
  printTable(
    ['Contender', ...problems.map(({ title }) => title)],
    columns[0].map((entry, row) => [entryLabel(entry), ...columns.map((column) => cell(column[row]))]),
  );
  printTable(
    ['Problem', 'Contender', 'Failure'],
    columns.flatMap((column, j) =>
      column.flatMap((result) => (isMeasured(result) ? [] : [[problems[j].title, entryLabel(result), result.error]])),
    ),
  );
};
