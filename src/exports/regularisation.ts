export type { Curve, FoldCurve } from '../regularisation/choice.js';
export type { ElasticNetChoice, ElasticNetCurve, ElasticNetPath } from '../regularisation/elastic-net-tasks.js';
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
} from '../regularisation/fit-elastic-net.js';
export {
  type FitRidgeCVOptions,
  fitRidgeCV,
  type RidgePathOptions,
  ridgePath,
  type SolveRidgeCVOptions,
  type SolveRidgePathOptions,
  solveRidgeCV,
  solveRidgePath,
} from '../regularisation/fit-ridge.js';
export type { RidgeChoice, RidgePath } from '../regularisation/ridge-tasks.js';
