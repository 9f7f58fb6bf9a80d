import * as v from 'valibot';
import { withFunctions } from '../basis/restore.js';
import { type AnyGlmModel, FittedGlm, type GlmFields } from '../iterated/model.js';
import { type Faults, indexFault, lengthFaults, matrixFaults, sizeFault } from './faults.js';
import { defineKind, faultIn } from './kind.js';
import { linearDiagnosticsFields, linearKind, linearMap, mapFaults } from './linear.js';
import { basis, count, floats, matrix, names } from './shapes.js';

const classes = v.array(v.union([v.string(), v.number(), v.boolean()]));

const linear = v.looseObject({ featureNames: names, intercept: v.number() });
const LINEAR_FITS = ['working', 'observed'] as const;

const fields = {
  featureNames: names,
  targetNames: v.optional(names),
  offset: v.union([v.string(), v.boolean()]),
  deviance: v.number(),
  nullDeviance: v.number(),
  dispersion: v.nullable(v.number()),
  logLikelihood: v.nullable(v.number()),
  count,
  basis,
  alpha: v.pipe(v.number(), v.minValue(0)),
  hasIntercept: v.boolean(),
  diagnostics: v.looseObject({ ...linearDiagnosticsFields, iterations: count }),
  linearPredictor: linearMap,
};

const shape = v.variant('family', [
  v.looseObject({ ...fields, family: v.literal('multinomial'), intercept: floats, coefficients: matrix, classes }),
  v.looseObject({
    ...fields,
    family: v.picklist(['binomial', 'poisson', 'gamma']),
    intercept: v.number(),
    coefficients: floats,
    classes: v.optional(classes),
    working: linear,
    observed: v.optional(linear),
  }),
]);

function familyFaults(model: v.InferOutput<typeof shape>, features: number): Faults {
  if (model.family === 'multinomial') {
    const { length } = model.classes;
    return [
      ...mapFaults('linearPredictor', model.linearPredictor, features, length),
      ...matrixFaults('coefficients', model.coefficients, length, features),
      ...lengthFaults('', model, ['intercept'], length),
    ];
  }
  return [
    ...mapFaults('linearPredictor', model.linearPredictor, features, 1),
    ...lengthFaults('', model, ['coefficients'], features),
    sizeFault('classes', model.classes?.length, 2),
    ...LINEAR_FITS.map((name) => {
      const fault = model[name] && faultIn(linearKind, model[name]);
      return fault
        ? `in ${name}, ${fault}`
        : sizeFault(`${name}.featureNames`, model[name]?.featureNames.length, features);
    }),
  ];
}

export const glmKind = defineKind({
  title: 'a generalised linear model',
  marker: 'linearPredictor',
  shape,
  faults: (model) => [
    ...familyFaults(model, model.featureNames.length),
    indexFault('diagnostics.dependentColumns', model.diagnostics.dependentColumns, model.featureNames.length),
  ],
  revive(model, functions) {
    const basis = withFunctions(model.basis, functions);
    const linearFits = LINEAR_FITS.flatMap((name) =>
      model[name] ? [[name, linearKind.revive(model[name], functions)]] : [],
    );
    return new FittedGlm({
      ...model,
      basis,
      linearPredictor: { ...model.linearPredictor, basis },
      ...Object.fromEntries(linearFits),
    } as GlmFields) as AnyGlmModel;
  },
});
