// Every `usize` is a byte address or a byte stride in the instance's memory, which the host lays out.
export * from './basis';
export { crossF32, crossF64, crossI16, squareGrowth } from './cross';
export { applyReflector, applyRotations, cholesky, orthogonalize, symmetricTimes, tridiagonalize } from './factor';
export * from './interactions';
export * from './lengths';
export * from './levels';
export * from './links';
export { multiplyAddF32, multiplyAddF64 } from './matmul';
export { dotQuads, packF32, packF64, packFixed64, seedDither } from './pack';
export { panelsF32, panelsF64, panelsI16, substitute } from './panels';
export * from './penalised';
export { conditionOfRecord, solveRecord } from './record-solver';
export * from './records';
export { allFinite, copyColumns, finishScores, squareRoots, subtractProducts, toBytes, widenRange } from './rows';
export { foldWide, multiplyWide, packWide, sliceWide } from './slices';
export * from './shorts';
export * from './strips';
export * from './triangle';
