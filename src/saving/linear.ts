import * as v from 'valibot';
import { FittedLinear, type LinearModel, type MultiLinearModel } from '../regression/model.js';
import { defineKind } from './kind.js';
import {
  anyNumber,
  basis,
  count,
  diagnosticsFields,
  floats,
  indices,
  inputFields,
  inputSizes,
  matrix,
  matrixSizes,
  names,
  type Sizes,
  wide,
  wideSizes,
} from './shapes.js';

const perTarget = v.union([anyNumber, floats]);

export const linearKind = defineKind({
  title: 'a linear model',
  marker: 'predictor',
  shape: v.looseObject({
    intercept: perTarget,
    coefficients: v.union([floats, matrix]),
    featureNames: names,
    targetNames: v.optional(names),
    r2: perTarget,
    residualSumOfSquares: perTarget,
    totalSumOfSquares: perTarget,
    count,
    basis,
    alpha: v.number(),
    hasIntercept: v.boolean(),
    diagnostics: v.looseObject(diagnosticsFields),
    predictor: v.looseObject({
      ...inputFields,
      shift: floats,
      vectors: wide,
      offset: floats,
      spread: floats,
      yardstick: floats,
    }),
    inference: v.optional(v.looseObject({ unidentified: indices })),
  }),
  sizes(model): Sizes {
    const { predictor, coefficients } = model;
    const [features, targets] = [model.featureNames.length, predictor.offset.length];
    return [
      ...inputSizes(predictor, features),
      ...(coefficients instanceof Float64Array
        ? ([['coefficients', coefficients.length, features]] as Sizes)
        : matrixSizes('coefficients', coefficients, targets, features)),
      ['predictor.shift', predictor.shift.length, features],
      ['predictor.spread', predictor.spread.length, features],
      ['predictor.yardstick', predictor.yardstick.length, targets],
      ...wideSizes('predictor.vectors', predictor.vectors, targets * (features + 1)),
    ];
  },
  revive: (fields) => new FittedLinear(fields as never) as LinearModel | MultiLinearModel,
});
