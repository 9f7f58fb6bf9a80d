export {
  type BayesianLinearModel,
  type FitBayesianOptions,
  fitBayesianLinear,
  type SolveBayesianOptions,
  solveBayesianLinear,
} from '../regression/inference/bayesian.js';
export type { Hyperprior } from '../regression/inference/evidence.js';
export type { SecondPassOptions } from '../regression/inference/fitted-rows.js';
export { type IntervalOptions, type Intervals, predictIntervals } from '../regression/inference/intervals.js';
export { leverage, residuals } from '../regression/inference/per-row.js';
export { type RobustOptions, summarizeRobust } from '../regression/inference/robust.js';
export type { RobustErrors, Summary, Term } from '../regression/inference/summary.js';
export type { Posterior } from '../regression/model.js';
export { type SummaryOptions, summarize } from '../regression/summarize.js';
