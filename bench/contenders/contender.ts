import type { Answer, Problem } from '../problems/problem.ts';

/** The call that is timed. */
export type Call = () => Answer | Promise<Answer>;

export interface Settings {
  backend?: 'auto' | 'cpu' | 'webgpu';
  tolerance?: number;
  threads?: number;
  device?: GPUDevice;
}

export interface Contender {
  /** Starts a backend. It counts towards the cold call, because gramian does this work inside its first call. */
  start?(): Promise<void>;
  /** Untimed: fits the model for `predict` and `transform`, or converts to the only input a package takes. */
  prepare(problem: Problem, settings: Settings): Call | Promise<Call>;
}
