import * as v from 'valibot';
import type { Moments } from '../moments/moments.js';
import { defineKind } from './kind.js';
import {
  anyNumber,
  count,
  diagnosticsFields,
  floats,
  inputFields,
  inputSizes,
  names,
  precision,
  wide,
  wideSizes,
} from './shapes.js';

export const momentsKind = defineKind({
  title: 'Moments',
  marker: 'covariance',
  shape: v.looseObject({
    ...inputFields,
    targetNames: v.optional(names),
    features: count,
    targets: count,
    flatTarget: v.boolean(),
    count,
    droppedRows: count,
    weight: wide,
    logWeight: anyNumber,
    mean: wide,
    covariance: wide,
    precision,
    noise: v.looseObject({ products: floats, values: floats, anchor: v.optional(floats) }),
    diagnostics: v.looseObject(diagnosticsFields),
  }),
  sizes(moments) {
    const { features, targets, noise } = moments;
    const size = features + targets;
    return [
      ...inputSizes(moments, features),
      ['targetNames', moments.targetNames?.length, targets],
      ['targets', targets, moments.flatTarget ? 1 : targets],
      ...wideSizes('weight', moments.weight, 1),
      ...wideSizes('mean', moments.mean, size),
      ...wideSizes('covariance', moments.covariance, size * size),
      ['noise.products', noise.products.length, size + 1],
      ['noise.values', noise.values.length, size + 1],
      ['noise.anchor', noise.anchor?.length, targets * features],
    ];
  },
  revive: (moments) => moments as unknown as Moments,
});
