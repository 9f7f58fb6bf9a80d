export { type FitPcaOptions, fitPca, type SolvePcaOptions, solvePca } from '../pca/fit-pca.js';
export type { PcaDiagnostics, PcaModel, PcaSolver } from '../pca/model.js';
export { type PcaGradient, type PcaGradientOptions, pcaGradient } from '../pca/pca-gradient.js';
export { type FitPcrOptions, fitPcr, type SolvePcrOptions, solvePcr } from '../pca/pcr.js';
