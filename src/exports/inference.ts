export type { RobustErrors, Summary, Term } from '../regression/inference/summary.js';
export { type SummaryOptions, summarize } from '../regression/summarize.js';
