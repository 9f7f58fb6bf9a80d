import * as v from 'valibot';
import { type AnyLinearModel, FittedLinear } from '../regression/model.js';
import { defineKind } from './kind.js';
import {
  anyNumber,
  basis,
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
  positive,
  type Sizes,
  wide,
  wideSizes,
} from './shapes.js';

const inference = v.looseObject({
  triangle: v.looseObject({ kept: indices, deviation: floats, upper: floats }),
  keptRows: v.optional(wide),
  inverseError: anyNumber,
  fromOrigin: wide,
  meanLow: floats,
  deviation: floats,
  unidentified: indices,
  weightSum: positive,
  logWeight: v.number(),
});

const posterior = v.looseObject({
  covariance: matrix,
  noisePrecision: positive,
  priorPrecision: positive,
  effectiveParameters: v.number(),
  logEvidence: v.number(),
  score: v.number(),
});

const fields = {
  featureNames: names,
  targetNames: v.optional(names),
  count,
  basis,
  alpha: v.pipe(v.number(), v.minValue(0)),
  l1Ratio: v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(1))),
  components: v.optional(count),
  hasIntercept: v.boolean(),
  diagnostics: v.looseObject({
    ...modelDiagnosticsFields,
    dependentColumns: indices,
    covers: v.picklist(['coefficients', 'fitted values']),
  }),
  predictor: v.looseObject({
    ...inputFields,
    shift: floats,
    vectors: wide,
    offset: floats,
    spread: floats,
    yardstick: floats,
  }),
  inference,
  posterior: v.optional(posterior),
};

const PER_TARGET = ['intercept', 'r2', 'residualSumOfSquares', 'totalSumOfSquares'] as const;
const oneTarget = v.looseObject({ ...fields, ...v.entriesFromList(PER_TARGET, anyNumber), coefficients: floats });
const severalTargets = v.looseObject({ ...fields, ...v.entriesFromList(PER_TARGET, floats), coefficients: matrix });

type OneTarget = v.InferOutput<typeof oneTarget>;
const hasOneTarget = (model: unknown): model is OneTarget => typeof (model as OneTarget)?.intercept === 'number';

function inferenceSizes(found: v.InferOutput<typeof inference>, features: number, factored: boolean): Sizes {
  const { kept, deviation, upper } = found.triangle;
  return [
    ...indexSizes('inference.triangle.kept', kept, features),
    ...indexSizes('inference.unidentified', found.unidentified, features),
    ['inference.triangle.deviation', deviation.length, features],
    ['inference.triangle.upper', upper.length, factored ? kept.length ** 2 : 0],
    ...wideSizes('inference.keptRows', found.keptRows, kept.length * features),
    ...wideSizes('inference.fromOrigin', found.fromOrigin, features),
    ...lengthsOf('inference.', found, ['meanLow', 'deviation'], features),
  ];
}

export const linearKind = defineKind({
  title: 'a linear model',
  marker: 'predictor',
  shape: v.lazy((model) => (hasOneTarget(model) ? oneTarget : severalTargets)),
  sizes(model) {
    const { predictor } = model;
    const features = model.featureNames.length;
    const targets = hasOneTarget(model) ? 1 : model.intercept.length;
    return [
      ...inputSizes(predictor, features),
      ...inputSizes({ basis: model.basis, inputs: predictor.inputs }, features),
      ...(hasOneTarget(model)
        ? lengthsOf('', model, ['coefficients'], features)
        : [
            ...matrixSizes('coefficients', model.coefficients, targets, features),
            ...lengthsOf('', model, [...PER_TARGET], targets),
          ]),
      ['targetNames', model.targetNames?.length, targets],
      ...lengthsOf('predictor.', predictor, ['shift', 'spread'], features),
      ...lengthsOf('predictor.', predictor, ['offset', 'yardstick'], targets),
      ...wideSizes('predictor.vectors', predictor.vectors, targets * (features + 1)),
      ...indexSizes('diagnostics.dependentColumns', model.diagnostics.dependentColumns, features),
      ...inferenceSizes(model.inference, features, model.components === undefined),
      ...(model.posterior ? matrixSizes('posterior.covariance', model.posterior.covariance, features, features) : []),
    ];
  },
  revive: (model) => new FittedLinear<unknown, unknown>(model as never) as AnyLinearModel,
});
