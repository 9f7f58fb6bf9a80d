// The kernels that gain most from a fused multiply-add, built again with relaxed SIMD for the runtimes that have it.
// They share the memory of ./index. Float64 products are left out, so that predictions have the same bits everywhere.
export { crossF32, crossF64 } from './cross';
export { multiplyAddF32 } from './matmul';
