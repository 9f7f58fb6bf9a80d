import * as v from 'valibot';
import { withFunctions } from '../basis/restore.js';
import type { Moments } from '../moments/moments.js';
import { inputFaults, sizeFault, wideFaults } from './faults.js';
import { defineKind } from './kind.js';
import { anyNumber, count, diagnosticsFields, floats, inputFields, names, precision, wide } from './shapes.js';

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
  faults(moments) {
    const { features, targets, noise } = moments;
    const size = features + targets;
    return [
      ...inputFaults(moments, features),
      sizeFault('targetNames', moments.targetNames?.length, targets),
      sizeFault('targets', targets, moments.flatTarget ? 1 : targets),
      ...wideFaults('weight', moments.weight, 1),
      ...wideFaults('mean', moments.mean, size),
      ...wideFaults('covariance', moments.covariance, size * size),
      sizeFault('noise.products', noise.products.length, size + 1),
      sizeFault('noise.values', noise.values.length, size + 1),
      sizeFault('noise.anchor', noise.anchor?.length, targets * features),
    ];
  },
  revive: (moments, functions): Moments => ({ ...moments, basis: withFunctions(moments.basis, functions) }),
});
