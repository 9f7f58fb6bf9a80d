import { basesContract } from '../bases/index.ts';
import { gpuContract } from '../gpu/index.ts';
import { groupsContract } from '../groups/index.ts';
import { inferenceContract } from '../inference/index.ts';
import { inputsContract } from '../inputs/index.ts';
import { iteratedContract } from '../iterated/index.ts';
import { regularisationContract } from '../regularisation/index.ts';
import { rollingContract } from '../rolling/index.ts';
import { savingContract } from '../saving/index.ts';
import { smoothContract } from '../smooth/index.ts';
import { speedContract } from '../speed/index.ts';
import { basisCases } from './bases.ts';
import { bufferCases } from './buffers.ts';
import { type Case, topic } from './case.ts';
import { errorCases } from './errors.ts';
import { extremeCases } from './extremes.ts';
import { gradedPcaCases } from './graded-pca.ts';
import { gradientCases } from './gradients.ts';
import { hardPcaCases } from './hard-pca.ts';
import { hardRegressionCases } from './hard-regression.ts';
import { kernelCases } from './kernels.ts';
import { largeInputCases } from './large-inputs.ts';
import { lifecycleCases } from './lifecycle.ts';
import { momentsCases } from './moments.ts';
import { ownershipCases } from './ownership.ts';
import { pcaCases } from './pca.ts';
import { pcaTrapCases } from './pca-traps.ts';
import { precisionCases } from './precision.ts';
import { rankCases } from './rank.ts';
import { regressionCases } from './regression.ts';
import { residualSumCases } from './residual-sums.ts';
import { roundedRankCases } from './rounded-ranks.ts';
import { transformCases } from './transform.ts';

/** The cases that need no file, and so run in every runtime. */
export const contractCases: Case[] = [
  ...topic('kernels', kernelCases),
  ...topic('regression', regressionCases),
  ...topic('hard regression', hardRegressionCases),
  ...topic('bases', basisCases),
  ...topic('precision', precisionCases),
  ...topic('rank', [...rankCases, ...roundedRankCases]),
  ...topic('residual sums', residualSumCases),
  ...topic('PCA', pcaCases),
  ...topic('hard PCA', hardPcaCases),
  ...topic('PCA traps', pcaTrapCases),
  ...topic('graded PCA', gradedPcaCases),
  ...topic('extremes', extremeCases),
  ...topic('transform', transformCases),
  ...topic('moments', momentsCases),
  ...topic('gradients', gradientCases),
  ...topic('errors', errorCases),
  ...topic('lifecycle', lifecycleCases),
  ...topic('buffers', bufferCases),
  ...topic('ownership', ownershipCases),
  ...topic('large inputs', largeInputCases),
  ...basesContract,
  ...inferenceContract,
  ...regularisationContract,
  ...smoothContract,
  ...iteratedContract,
  ...groupsContract,
  ...rollingContract,
  ...savingContract,
  ...inputsContract,
  ...speedContract,
  ...gpuContract,
];
