export { predictBatches, transformBatches } from './apply/batches.js';
export type { ApplyOptions, PredictOptions } from './apply/linear-map.js';
export type { Diagnostics, Precision } from './backend/diagnostics.js';
export { type ErrorCode, GramianError } from './base/errors.js';
export type { Basis } from './basis/basis.js';
export { type BsplineBasis, type BsplineOptions, bspline } from './basis/bspline.js';
export type { CenteredOptions } from './basis/centered.js';
export { type BasisFunction, type CustomBasis, type CustomOptions, custom } from './basis/custom.js';
export { type FourierBasis, type FourierOptions, fourier } from './basis/fourier.js';
export { type GaussianBasis, gaussian } from './basis/gaussian.js';
export { type IdentityBasis, identity } from './basis/identity.js';
export { type JoinBasis, type JoinOptions, join } from './basis/join.js';
export { type PolynomialBasis, type PolynomialOptions, polynomial } from './basis/polynomial.js';
export { type ProductOptions, product } from './basis/product.js';
export { type RandomFourierBasis, type RandomFourierOptions, randomFourier } from './basis/random-fourier.js';
export { type SigmoidBasis, sigmoid } from './basis/sigmoid.js';
export { fitGroups } from './groups/fit-groups.js';
export type { KeyOptions, PredictGroupsOptions } from './groups/keyed-rows.js';
export type { GroupBy, GroupKey, KeyInput } from './groups/keys.js';
export type { GroupedFits, GroupFailure, GroupFit, GroupsDiagnostics } from './groups/model.js';
export type { FitGroupsOptions } from './groups/options.js';
export type { GroupSummaries } from './groups/summaries.js';
export type { Family } from './iterated/families.js';
export { type FitGlmOptions, fitGlm } from './iterated/fit-glm.js';
export { type FitHuberOptions, fitHuber, type HuberModel } from './iterated/fit-huber.js';
export {
  type GlmIntervalOptions,
  type GlmIntervals,
  leverage,
  predictIntervals,
  residuals,
  score,
  summarize,
  summarizeRobust,
} from './iterated/inference.js';
export type { GlmDiagnostics, GlmModel, MultinomialModel } from './iterated/model.js';
export type { GlmPredictOptions } from './iterated/predict.js';
export type { GlmScore, GlmScoreOptions } from './iterated/score.js';
export type { Device, FitOptions, IterationProgress, JobOptions, Progress, RowsProgress } from './job/options.js';
export { mergeMoments } from './moments/merge.js';
export type { Moments } from './moments/moments.js';
export { type FitPcaOptions, fitPca, type SolvePcaOptions, solvePca } from './pca/fit-pca.js';
export type { PcaDiagnostics, PcaModel, PcaSolver } from './pca/model.js';
export { type PcaGradient, type PcaGradientOptions, pcaGradient } from './pca/pca-gradient.js';
export { type FitPcrOptions, fitPcr, type SolvePcrOptions, solvePcr } from './pca/pcr.js';
export { type AccumulateOptions, accumulate } from './regression/accumulate.js';
export { type FitLinearOptions, fitLinear, type SolveLinearOptions, solveLinear } from './regression/fit-linear.js';
export type { SecondPassOptions } from './regression/inference/fitted-rows.js';
export type { IntervalOptions, Intervals } from './regression/inference/intervals.js';
export type { RobustOptions } from './regression/inference/robust.js';
export type { Score, ScoreOptions } from './regression/inference/score.js';
export type { SummaryOptions } from './regression/inference/summarize.js';
export type { RobustErrors, Summary, Term } from './regression/inference/summary.js';
export { type WaldTest, waldTest } from './regression/inference/wald.js';
export type { LinearDiagnostics, LinearModel, MultiLinearModel, Posterior, SmoothCurve } from './regression/model.js';
export { type SumOfSquares, type SumOfSquaresOptions, sumOfSquares } from './regression/sum-of-squares.js';
export {
  type BayesianLinearModel,
  type FitBayesianOptions,
  fitBayesianLinear,
  type SolveBayesianOptions,
  solveBayesianLinear,
} from './regularisation/bayesian.js';
export type { Curve, FoldCurve } from './regularisation/choice.js';
export type { ElasticNetChoice, ElasticNetCurve, ElasticNetPath } from './regularisation/elastic-net-tasks.js';
export type { Hyperprior } from './regularisation/evidence.js';
export {
  type ElasticNetPathOptions,
  elasticNetPath,
  type FitElasticNetCVOptions,
  type FitElasticNetOptions,
  fitElasticNet,
  fitElasticNetCV,
  type SolveElasticNetCVOptions,
  type SolveElasticNetOptions,
  type SolveElasticNetPathOptions,
  solveElasticNet,
  solveElasticNetCV,
  solveElasticNetPath,
} from './regularisation/fit-elastic-net.js';
export {
  type FitRidgeCVOptions,
  fitRidgeCV,
  type RidgePathOptions,
  ridgePath,
  type SolveRidgeCVOptions,
  type SolveRidgePathOptions,
  solveRidgeCV,
  solveRidgePath,
} from './regularisation/fit-ridge.js';
export type { RidgeChoice, RidgePath } from './regularisation/ridge-tasks.js';
export { type ApplyIntoOptions, predictInto, transformInto } from './resident/apply-into.js';
export type { DeviceBuffer, GpuMatrix } from './resident/gpu-matrix.js';
export { type UploadOptions, upload } from './resident/upload.js';
export { type FitRollingOptions, fitRolling } from './rolling/fit-rolling.js';
export type { RollingDiagnostics, RollingFit } from './rolling/result.js';
export type {
  ArrowColumn,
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
  Tensor,
  VectorInput,
} from './rows/matrix.js';
export type { Schema, SchemaColumn } from './rows/schema.js';
export type { ColumnOptions, Level, TargetOptions } from './rows/selection.js';
export { kindOf, type Saved, type SavedKind } from './saving/kinds.js';
export { type LoadOptions, load } from './saving/load.js';
export { save } from './saving/save.js';
export {
  type FitSmoothOptions,
  fitSmooth,
  type SmoothModel,
  type SolveSmoothOptions,
  solveSmooth,
} from './smooth/fit-smooth.js';
