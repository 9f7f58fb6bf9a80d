// Everything that reads rows runs here, off the page's thread. The page sends one task at a time.
import { curveErrors, fitCurve } from '../curve/tasks.ts';
import { describeGpu, listProblems, runCheck, timeWorkload } from '../device/tasks.ts';
import { inspectFile } from '../file/inspect.ts';
import { classifyFile } from '../file/logistic/tasks.ts';
import { analyseFile } from '../file/pca/tasks.ts';
import { fitFile } from '../file/regression/tasks.ts';
import { analyse, ascend } from '../pca/tasks.ts';
import { Context, type Stage } from './context.ts';
import { type Fault, faultOf } from './failure.ts';

const tasks = {
  ...{ fitCurve, curveErrors },
  ...{ analyse, ascend },
  ...{ inspectFile, fitFile, classifyFile, analyseFile },
  ...{ listProblems, describeGpu, runCheck, timeWorkload },
};

export type Tasks = typeof tasks;
export type Order = { task: keyof Tasks; request: unknown } | 'cancel';
export type Reply = { stage: Stage } | { result: unknown } | { fault: Fault };

const reply = (message: Reply) => postMessage(message);
let controller = new AbortController();

self.onmessage = async ({ data: order }: MessageEvent<Order>) => {
  if (order === 'cancel') return controller.abort();
  controller = new AbortController();
  const context = new Context(controller.signal, (stage) => reply({ stage }));
  try {
    reply({ result: await tasks[order.task](order.request as never, context) });
  } catch (error) {
    reply({ fault: faultOf(error) });
  }
};
