import * as v from 'valibot';
import { canonicalJson } from '../base/canonical-json.js';
import { withFunctions } from '../basis/restore.js';
import { type AnyLinearModel, FittedLinear } from '../regression/model.js';
import { type Faults, indexFault, inputFaults, lengthFaults, matrixFaults, sizeFault, wideFaults } from './faults.js';
import { defineKind } from './kind.js';
import {
  anyNumber,
  basis,
  count,
  floats,
  indices,
  inputFields,
  matrix,
  modelDiagnosticsFields,
  names,
  positive,
  wide,
} from './shapes.js';

const inference = v.looseObject({
  triangle: v.looseObject({ kept: indices, deviation: floats, upper: floats }),
  keptRows: v.optional(wide),
  whitening: v.optional(wide),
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
  lowRank: v.optional(v.looseObject({ priorVariances: floats, directions: matrix, remaining: matrix })),
  levelVariance: v.optional(positive),
  noisePrecision: positive,
  priorPrecision: positive,
  effectiveParameters: v.number(),
  logEvidence: v.number(),
  score: v.number(),
});

export const linearMap = v.looseObject({
  ...inputFields,
  shift: floats,
  vectors: wide,
  offset: floats,
  spread: floats,
  yardstick: floats,
});

export const linearDiagnosticsFields = {
  ...modelDiagnosticsFields,
  dependentColumns: indices,
  covers: v.picklist(['coefficients', 'fitted values']),
};

export function mapFaults(
  name: string,
  map: v.InferOutput<typeof linearMap>,
  features: number,
  outputs: number,
): Faults {
  return [
    ...inputFaults(map, features),
    ...lengthFaults(`${name}.`, map, ['shift', 'spread'], features),
    ...lengthFaults(`${name}.`, map, ['offset', 'yardstick'], outputs),
    ...wideFaults(`${name}.vectors`, map.vectors, outputs * (features + 1)),
  ];
}

const fields = {
  featureNames: names,
  targetNames: v.optional(names),
  count,
  basis,
  alpha: v.pipe(v.number(), v.minValue(0)),
  scale: v.optional(v.boolean()),
  positive: v.optional(v.boolean()),
  l1Ratio: v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(1))),
  components: v.optional(count),
  hasIntercept: v.boolean(),
  diagnostics: v.looseObject(linearDiagnosticsFields),
  predictor: linearMap,
  inference,
  posterior: v.optional(posterior),
  huber: v.optional(v.looseObject({ epsilon: positive, scale: positive })),
  effectiveParameters: v.optional(v.number()),
  smoothing: v.optional(floats),
  curves: v.optional(
    v.array(
      v.looseObject({
        name: v.string(),
        effectiveParameters: v.number(),
        stiffening: v.number(),
        bridged: v.boolean(),
        terms: v.array(count),
      }),
    ),
  ),
};

const PER_TARGET = ['intercept', 'r2', 'totalSumOfSquares'] as const;
const oneTarget = v.looseObject({
  ...fields,
  ...v.entriesFromList(PER_TARGET, anyNumber),
  residualSumOfSquares: v.nullable(anyNumber),
  coefficients: floats,
});
const severalTargets = v.looseObject({
  ...fields,
  ...v.entriesFromList(PER_TARGET, floats),
  residualSumOfSquares: v.nullable(floats),
  coefficients: matrix,
});

type OneTarget = v.InferOutput<typeof oneTarget>;
const hasOneTarget = (model: unknown): model is OneTarget => typeof (model as OneTarget)?.intercept === 'number';

function inferenceFaults(found: v.InferOutput<typeof inference>, features: number, factored: boolean): Faults {
  const { kept, deviation, upper } = found.triangle;
  return [
    indexFault('inference.triangle.kept', kept, features),
    indexFault('inference.unidentified', found.unidentified, features),
    sizeFault('inference.triangle.deviation', deviation.length, features),
    sizeFault('inference.triangle.upper', upper.length, factored && !found.whitening ? kept.length ** 2 : 0),
    ...wideFaults('inference.keptRows', found.keptRows, kept.length * features),
    ...wideFaults('inference.whitening', found.whitening, kept.length ** 2),
    ...wideFaults('inference.fromOrigin', found.fromOrigin, features),
    ...lengthFaults('inference.', found, ['meanLow', 'deviation'], features),
  ];
}

export const linearKind = defineKind({
  title: 'a linear model',
  marker: 'predictor',
  shape: v.lazy((model) => (hasOneTarget(model) ? oneTarget : severalTargets)),
  faults(model) {
    const { predictor } = model;
    const features = model.featureNames.length;
    const lowRank = model.posterior?.lowRank;
    const [whole, rank] = lowRank ? [0, lowRank.directions.rows] : [features, 0];
    const targets = hasOneTarget(model) ? 1 : model.intercept.length;
    return [
      ...mapFaults('predictor', predictor, features, targets),
      model.basis !== predictor.basis &&
        canonicalJson(model.basis) !== canonicalJson(predictor.basis) &&
        'basis differs from predictor.basis',
      ...(hasOneTarget(model)
        ? lengthFaults('', model, ['coefficients'], features)
        : [
            ...matrixFaults('coefficients', model.coefficients, targets, features),
            ...lengthFaults('', model, PER_TARGET, targets),
            sizeFault('residualSumOfSquares', model.residualSumOfSquares?.length, targets),
          ]),
      sizeFault('smoothing', model.smoothing?.length, model.curves?.length ?? 0),
      sizeFault('targetNames', model.targetNames?.length, targets),
      indexFault('diagnostics.dependentColumns', model.diagnostics.dependentColumns, features),
      ...inferenceFaults(model.inference, features, model.components === undefined),
      ...matrixFaults('posterior.covariance', model.posterior?.covariance, whole, whole),
      sizeFault('posterior.lowRank.priorVariances', lowRank?.priorVariances.length, features),
      ...matrixFaults('posterior.lowRank.directions', lowRank?.directions, rank, features),
      ...matrixFaults('posterior.lowRank.remaining', lowRank?.remaining, rank, rank),
    ];
  },
  revive(model, functions) {
    const basis = withFunctions(model.basis, functions);
    return new FittedLinear<unknown, unknown>({
      ...model,
      basis,
      predictor: { ...model.predictor, basis },
    }) as AnyLinearModel;
  },
});
