import type { Backend } from '../backend.js';
import { cpuGram } from './methods/dense.js';
import { cpuGramOperator, cpuMultiply } from './products.js';

/** WebAssembly SIMD on the calling thread and any workers. It has every rung but 'i32' and 'i64'. */
export const cpu: Backend = {
  gram: cpuGram,
  gramOperator: (design) => cpuGramOperator(design),
  multiply: cpuMultiply,
};
