export { type AccumulateOptions, accumulate } from './accumulate.js';
export { predictBatches, transformBatches } from './apply-batches.js';
export type { Diagnostics, Precision } from './backend/diagnostics.js';
export type { ApplyOptions } from './backend/linear-map.js';
export { type ErrorCode, GramianError } from './errors.js';
export * from './exports/bases.js';
export * from './exports/groups.js';
export * from './exports/inference.js';
export * from './exports/regularisation.js';
export * from './exports/saving.js';
export type {
  ArrowTable,
  Batch,
  Batches,
  BatchStream,
  Cell,
  Matrix,
  MatrixInput,
  NumericArray,
  Resident,
  RowsInput,
  TableInput,
  VectorInput,
} from './input/matrix.js';
export type { Schema, SchemaColumn } from './input/schema.js';
export type { ColumnOptions, Level, TargetOptions } from './input/selection.js';
export type { Device, FitOptions, IterationProgress, JobOptions, Progress, RowsProgress } from './job/options.js';
export { mergeMoments } from './moments/merge.js';
export type { Moments } from './moments/moments.js';
export { type FitLinearOptions, fitLinear, type SolveLinearOptions, solveLinear } from './regression/fit-linear.js';
export type { LinearDiagnostics, LinearModel, MultiLinearModel } from './regression/model.js';
export { type SumOfSquares, type SumOfSquaresOptions, sumOfSquares } from './regression/sum-of-squares.js';
export { type ApplyIntoOptions, predictInto, transformInto } from './resident/apply-into.js';
export type { DeviceBuffer, GpuMatrix } from './resident/gpu-matrix.js';
export { type UploadOptions, upload } from './resident/upload.js';
