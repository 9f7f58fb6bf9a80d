// Every `usize` is a byte address or a byte stride in the instance's memory, which the host lays out.
// basis.ts, eigen.ts, lengths.ts and penalised.ts are the entries of more modules, which work in the same memory.
export { crossF32, crossF64, crossI16, squareGrowth } from './cross';
export { cholesky } from './factor';
export { multiplyAddF32, multiplyAddF64 } from './matmul';
export { dotQuads, packF32, packF64, packFixed, packFixed48, packFixed64, seedDither } from './pack';
export { panelsF32, panelsF64, panelsI16, substitute } from './panels';
export { allFinite, copyColumns, squareRoots, subtractProducts, toBytes, widenRange } from './rows';
export { foldWide, multiplyWide, packWide, sliceWide } from './slices';
