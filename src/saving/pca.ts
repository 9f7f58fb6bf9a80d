import * as v from 'valibot';
import { PcaModel } from '../pca/model.js';
import { defineKind } from './kind.js';
import { count, diagnosticsFields, floats, inputFields, inputSizes, matrix, matrixSizes, names } from './shapes.js';

export const pcaKind = defineKind({
  title: 'a PCA',
  marker: 'explainedVariance',
  shape: v.looseObject({
    ...inputFields,
    components: matrix,
    explainedVariance: floats,
    explainedVarianceRatio: floats,
    mean: floats,
    meanRemainder: floats,
    deviation: floats,
    scale: v.optional(floats),
    whiten: v.boolean(),
    count,
    featureNames: names,
    diagnostics: v.looseObject(diagnosticsFields),
  }),
  sizes(model) {
    const [components, features] = [model.explainedVariance.length, model.featureNames.length];
    return [
      ...inputSizes(model, features),
      ...matrixSizes('components', model.components, components, features),
      ['explainedVarianceRatio', model.explainedVarianceRatio.length, components],
      ['mean', model.mean.length, features],
      ['meanRemainder', model.meanRemainder.length, features],
      ['deviation', model.deviation.length, features],
      ['scale', model.scale?.length, features],
    ];
  },
  revive: (fields) => new PcaModel(fields as never),
});
