import * as v from 'valibot';
import { PcaModel } from '../pca/model.js';
import { defineKind } from './kind.js';
import {
  count,
  floats,
  indexSizes,
  indices,
  inputFields,
  inputSizes,
  lengthsOf,
  matrix,
  matrixSizes,
  modelDiagnosticsFields,
  names,
} from './shapes.js';

const PER_COMPONENT = ['explainedVariance', 'explainedVarianceRatio', 'singularValues'] as const;
const PER_FEATURE = ['mean', 'meanRemainder', 'deviation'] as const;

export const pcaKind = defineKind({
  title: 'a PCA',
  marker: 'explainedVariance',
  shape: v.looseObject({
    ...inputFields,
    ...v.entriesFromList([...PER_COMPONENT, ...PER_FEATURE], floats),
    components: matrix,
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
      constantColumns: indices,
      constantNames: names,
    }),
  }),
  sizes(model) {
    const [components, features] = [model.components.rows, model.featureNames.length];
    return [
      ...inputSizes(model, features),
      ...matrixSizes('components', model.components, components, features),
      ...matrixSizes('loadings', model.loadings, components, features),
      ...lengthsOf('', model, [...PER_COMPONENT], components),
      ...lengthsOf('', model, [...PER_FEATURE, 'scale'], features),
      ...indexSizes('diagnostics.constantColumns', model.diagnostics.constantColumns, features),
    ];
  },
  revive: (model) => new PcaModel(model as never),
});
