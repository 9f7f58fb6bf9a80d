// Everything that reads rows runs here, off the page's thread. The page sends one task at a time.
import { curveErrors, fitCurve } from '../curve/tasks.ts';
import { benchmark, describeDevice, runCheck } from '../device/tasks.ts';
import { fitFile, inspectFile } from '../file/tasks.ts';
import { analyse, ascend } from '../pca/tasks.ts';
import { Context, type Stage } from './context.ts';

const tasks = { fitCurve, curveErrors, analyse, ascend, inspectFile, fitFile, describeDevice, runCheck, benchmark };

export type Tasks = typeof tasks;
export type Order = { task: keyof Tasks; request: unknown } | 'cancel';
export type Reply = { stage: Stage } | { result: unknown } | { error: string };

const reply = (message: Reply) => postMessage(message);
let controller = new AbortController();

self.onmessage = async ({ data: order }: MessageEvent<Order>) => {
  if (order === 'cancel') return controller.abort();
  controller = new AbortController();
  const context = new Context(controller.signal, (stage) => reply({ stage }));
  try {
    reply({ result: await tasks[order.task](order.request as never, context) });
  } catch (error) {
    reply({ error: (error as Error).message });
  }
};
