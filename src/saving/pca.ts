import * as v from 'valibot';
import { withFunctions } from '../basis/restore.js';
import { PcaModel } from '../pca/model.js';
import { indexFault, inputFaults, lengthFaults, matrixFaults } from './faults.js';
import { defineKind } from './kind.js';
import { count, floats, indices, inputFields, matrix, modelDiagnosticsFields, names } from './shapes.js';

const PER_COMPONENT = ['explainedVariance', 'explainedVarianceRatio', 'singularValues'] as const;
const PER_FEATURE = ['mean', 'meanRemainder', 'deviation'] as const;

export const pcaKind = defineKind({
  title: 'a PCA',
  marker: 'explainedVariance',
  shape: v.looseObject({
    ...inputFields,
    ...v.entriesFromList([...PER_COMPONENT, ...PER_FEATURE], floats),
    components: matrix,
    componentRemainders: v.optional(floats),
    loadings: matrix,
    noiseVariance: v.nullable(v.number()),
    scale: v.optional(floats),
    whiten: v.boolean(),
    count,
    featureNames: names,
    diagnostics: v.looseObject({
      ...modelDiagnosticsFields,
      solver: v.picklist(['covariance', 'subspace', 'gradient']),
      iterations: count,
      unresolved: v.optional(v.string()),
      constantColumns: indices,
      constantNames: names,
    }),
  }),
  faults(model) {
    const [components, features] = [model.components.rows, model.featureNames.length];
    return [
      ...inputFaults(model, features),
      ...matrixFaults('components', model.components, components, features),
      ...matrixFaults('loadings', model.loadings, components, features),
      ...lengthFaults('', model, ['componentRemainders'], components * features),
      ...lengthFaults('', model, PER_COMPONENT, components),
      ...lengthFaults('', model, [...PER_FEATURE, 'scale'], features),
      indexFault('diagnostics.constantColumns', model.diagnostics.constantColumns, features),
    ];
  },
  revive: (model, functions) => new PcaModel({ ...model, basis: withFunctions(model.basis, functions) }),
});
