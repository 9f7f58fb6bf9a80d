import { GramianError } from '../base/errors.js';
import { Job } from '../job/job.js';
import { type FitOptions, fitRules } from '../job/options.js';
import { type SolveLinearOptions, solveRules } from '../regression/fit-linear.js';
import { cpuRoute } from '../routing/route.js';
import { asGiven } from '../rows/as-given.js';
import { type FitArguments, readRowsOfCall, type Signature, splitArguments } from '../rows/call.js';
import { type Dataset, noRowsError } from '../rows/dataset.js';
import { aNumber, invalidOption } from '../rows/options.js';
import { isStream } from '../rows/table.js';
import type { RollingFit } from './result.js';
import { wholeStream } from './whole-stream.js';
import { Windows } from './windows.js';

export interface FitRollingOptions extends FitOptions, SolveLinearOptions {
  /** The rows in a window, those that do not count included. With `Infinity`, every window starts at the first row. */
  window: number;
  /** A window in which fewer rows count gets NaN. The default is the number of parameters, or 1 with a ridge. */
  minRows?: number;
}

const CALLER = 'fitRolling';
/** At this width a window takes milliseconds, and the sums that are kept take tens of megabytes. */
const MOST_FEATURES = 256;

const isCount = (value: unknown) => Number.isInteger(value) && (value as number) >= 1;

const signature: Signature<FitRollingOptions> = {
  caller: CALLER,
  rules: {
    window: ['a number of rows from 1 up, or Infinity', (value) => isCount(value) || value === Infinity],
    minRows: aNumber('a number of rows from 1 up', isCount),
    ...solveRules,
    ...fitRules,
  },
  required: ['window'],
  target: 'required',
};

function checkShape(data: Dataset): void {
  const { x, y } = data;
  if (data.rows === 0) throw noRowsError(data);
  if (y?.cols !== 1) throw new GramianError('SHAPE', `${CALLER} takes one target, but y has ${y?.cols}.`);
  if (x.cols <= MOST_FEATURES) return;
  throw new GramianError('TOO_WIDE', `${CALLER} takes up to ${MOST_FEATURES} columns, and x has ${x.cols}. Use fewer.`);
}

function minRowsOf({ window, minRows, alpha, intercept = true }: FitRollingOptions, features: number): number {
  const least = minRows ?? (alpha ? 1 : features + Number(intercept));
  if (least <= window) return least;
  const cause = minRows === undefined ? 'the number of parameters' : 'which is minRows';
  throw invalidOption(CALLER, 'window', `at least ${least}, ${cause}`, window);
}

/** Fits each window of consecutive rows as `fitLinear` would. Row i of the result is for the window that ends there. */
export function fitRolling(...args: FitArguments<FitRollingOptions>): Promise<RollingFit>;
export function fitRolling(...args: unknown[]): Promise<RollingFit> {
  return asGiven(args, async (given) => {
    const { first, y, options } = splitArguments(signature, given);
    const job = new Job(options);
    const route = await cpuRoute(options, "a window's products cost less than sending them back");
    const data = isStream(first)
      ? await wholeStream({ signature, source: first, options }, y, job)
      : await job.run(readRowsOfCall(signature, first, y, options));
    checkShape(data);
    const windows = new Windows(data, { ...options, minRows: minRowsOf(options, data.x.cols) }, job);
    await windows.fitAll();
    const { diagnostics } = windows.result;
    Object.assign(diagnostics, route.diagnostics(diagnostics.precision, diagnostics.errorEstimate));
    return windows.result;
  });
}
