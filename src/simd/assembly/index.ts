// Every `usize` is a byte address or a byte stride in the instance's memory, which the host lays out.
export { chebyshev, chebyshevWide, gaussians, gaussiansWide, sigmoids, sigmoidsWide } from './basis';
export { applyReflectors, applyRotations, cholesky, tridiagonalize } from './factor';
export { crossF32, crossF64, multiplyAdd } from './matmul';
export { packF32, packF64, packFixed, packFixed48, seedDither } from './pack';
export { allFinite, copyColumns, squareRoots, widenRange } from './rows';
export { foldWide, multiplyWide, packWide, sliceWide } from './slices';
