import { basesFeatures } from './bases.ts';
import { groupsFeatures } from './groups.ts';
import { inferenceFeatures } from './inference.ts';
import { inputsFeatures } from './inputs.ts';
import { regularisationFeatures } from './regularisation.ts';
import { savingFeatures } from './saving.ts';

export const FEATURES = [
  ...basesFeatures,
  ...inferenceFeatures,
  ...regularisationFeatures,
  ...groupsFeatures,
  ...savingFeatures,
  ...inputsFeatures,
];
