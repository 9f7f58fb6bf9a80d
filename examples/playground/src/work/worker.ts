// Everything that reads rows runs here, off the page's thread. The page sends one task at a time.
import { curveErrors, fitCurve } from '../curve/tasks.ts';
import { benchmark, describeDevice, runCheck } from '../device/tasks.ts';
import { inspectFile } from '../file/inspect.ts';
import { fitFile } from '../file/tasks.ts';
import { analyse, ascend } from '../pca/tasks.ts';
import { Context, type Stage } from './context.ts';

const tasks = { fitCurve, curveErrors, analyse, ascend, inspectFile, fitFile, describeDevice, runCheck, benchmark };

export type Tasks = typeof tasks;
export type Order = { task: keyof Tasks; request: unknown } | 'cancel';
export type Reply = { stage: Stage } | { result: unknown } | { error: string };

/** The library's advice is for programmers. */
const inPageTerms = ({ message }: Error) =>
  message
    .replace(/([Pp])ass \{ backend: 'cpu' \}/, (_, p) => `${p === 'P' ? 'C' : 'c'}hoose the CPU under “Run on”`)
    .replace("pass { missing: 'drop' }", 'choose to leave such rows out')
    .replace(/give the fit \{ categories: (\[.*\]) \}/, 'read it with { categories: $1 }');

const reply = (message: Reply) => postMessage(message);
let controller = new AbortController();

self.onmessage = async ({ data: order }: MessageEvent<Order>) => {
  if (order === 'cancel') return controller.abort();
  controller = new AbortController();
  const context = new Context(controller.signal, (stage) => reply({ stage }));
  try {
    reply({ result: await tasks[order.task](order.request as never, context) });
  } catch (error) {
    reply({ error: inPageTerms(error as Error) });
  }
};
