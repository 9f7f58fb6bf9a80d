import type { Backend } from '../backend.js';
import { binnedMethod, lenientBinnedMethod } from './methods/binned.js';
import { levelMethod } from './methods/by-level.js';
import { byteMethod } from './methods/bytes.js';
import { chebyshevMethod } from './methods/chebyshev.js';
import { f32Method, f64Method, slicedMethod } from './methods/dense.js';
import { preconditionedMethod } from './methods/preconditioned.js';
import { splineMethod } from './methods/splines.js';
import { cpuGramOperator, cpuMultiply, cpuSoftmax } from './products.js';

/**
 * WebAssembly SIMD on the calling thread and any workers. Of methods that cost the same, the earlier is tried first.
 * The last is the finest.
 */
export const cpu: Backend = {
  methods: [
    byteMethod,
    chebyshevMethod,
    lenientBinnedMethod,
    binnedMethod,
    splineMethod,
    levelMethod(0),
    levelMethod(1),
    levelMethod(2),
    f32Method,
    f64Method,
    preconditionedMethod,
    slicedMethod(1),
    slicedMethod(2),
    slicedMethod(3),
  ],
  gramOperator: (design) => cpuGramOperator(design),
  multiply: cpuMultiply,
  softmax: cpuSoftmax,
  productPrecision: 'f64',
};
