export { fitGroups } from '../groups/fit-groups.js';
export type { GroupBy, GroupKey, KeyInput } from '../groups/keys.js';
export type { GroupedFits, GroupFailure, GroupFit, GroupsDiagnostics } from '../groups/model.js';
export type { FitGroupsOptions } from '../groups/options.js';
export type { PredictGroupsOptions } from '../groups/predict.js';
export { type FitPcaOptions, fitPca, type SolvePcaOptions, solvePca } from '../pca/fit-pca.js';
export type { PcaDiagnostics, PcaModel, PcaSolver } from '../pca/model.js';
export { type PcaGradient, type PcaGradientOptions, pcaGradient } from '../pca/pca-gradient.js';
export { type FitPcrOptions, fitPcr, type SolvePcrOptions, solvePcr } from '../pca/pcr.js';
