import { type OpenRows, routeOf, withRows } from '../precision/open.js';
import { type FitLinearOptions, linearRules } from '../regression/fit-linear.js';
import type { Signature } from '../rows/call.js';
import { Classes } from '../rows/classes.js';
import type { Labelling } from '../rows/labels.js';
import type { Batches, MatrixInput, Resident, TableInput, VectorInput } from '../rows/matrix.js';
import { checkOneColumn } from '../rows/offset.js';
import { invalidOption, oneOf } from '../rows/options.js';
import type { Selected } from '../rows/selection.js';
import type { Table } from '../rows/table.js';
import type { Family, OneResponseFamily } from './families.js';
import { type AnyGlmModel, FittedGlm, type GlmModel, type MultinomialModel } from './model.js';
import { fitMultinomial } from './multinomial.js';
import { fitOneResponse } from './one-response.js';
import { readOutcomes } from './outcomes.js';
import { type OffsetOptions, offsetRule } from './predict.js';
import { checkRereadable, Reweighting } from './reweighting.js';

export interface FitGlmOptions<Name extends Family = Family> extends Omit<FitLinearOptions, 'positive'>, OffsetOptions {
  /** The distribution of the target. Their links are the logit, the softmax, and for the last two the logarithm. */
  family: Name;
}

/** Numbers, or the labels of classes. */
export type Targets = VectorInput | Exclude<Labelling, string> | Resident<'vector'>;

/** The arguments of a fit whose target may hold labels. */
export type GlmArguments<Options> =
  | [x: MatrixInput | TableInput, y: Targets, options: Options]
  | [table: TableInput | Batches, options: Options & { target: string }]
  | [batches: Batches<{ x: MatrixInput | TableInput; y: Targets; weights?: VectorInput }>, options: Options];

/** The passes that a fit usually takes, when a backend is chosen for it. */
const [USUAL_STEPS, USUAL_PRODUCTS] = [4, 100];

const signature: Signature<FitGlmOptions> = {
  caller: 'fitGlm',
  rules: { family: oneOf('binomial', 'multinomial', 'poisson', 'gamma'), offset: offsetRule, ...linearRules },
  required: ['family'],
  target: 'required',
  reading({ family, offset, target }: FitGlmOptions & Selected) {
    if (Array.isArray(target)) throw invalidOption('fitGlm', 'target', 'the name of one column', target);
    if (family === 'multinomial' && offset !== undefined)
      throw invalidOption('fitGlm', 'offset', 'left out of a multinomial fit', offset);
    return family === 'binomial' || family === 'multinomial' ? { classes: new Classes(family === 'binomial') } : {};
  },
};

/** Minimises deviance + α‖w‖². The mean is the inverse link of φ(x)·w + b + offset. */
export function fitGlm(...args: GlmArguments<FitGlmOptions<OneResponseFamily>>): Promise<GlmModel>;
export function fitGlm(...args: GlmArguments<FitGlmOptions<'multinomial'>>): Promise<MultinomialModel>;
export function fitGlm(...args: GlmArguments<FitGlmOptions>): Promise<AnyGlmModel>;
export async function fitGlm(...args: unknown[]) {
  checkRereadable('fitGlm', args[0]);
  return withRows(signature, args, fitRows);
}

async function fitRows({ options, design, job, source }: OpenRows<FitGlmOptions & Selected>) {
  const { family, offset, target, scale, alpha = 0, intercept = true } = options;
  if (offset === undefined) checkOneColumn(design.data.y as Table);
  const { source: outcomes, classes } = await readOutcomes(source(), family, options.classes?.labels ?? []);
  const count = classes?.length as number;
  const route = await (family === 'multinomial'
    ? routeOf(outcomes, options, USUAL_PRODUCTS, 3 * count * design.width)
    : routeOf(outcomes, options, USUAL_STEPS));
  const rows = new Reweighting(outcomes, intercept, route, job);
  const fit = await route.keepingRows(async () => {
    if (scale) await rows.findScales();
    return family === 'multinomial'
      ? fitMultinomial(rows, count, alpha)
      : fitOneResponse(rows, family, alpha, !!classes);
  });
  const names = typeof target === 'string' && { targetNames: [target] };
  for (const linear of [fit.working, fit.observed]) if (linear) Object.assign(linear, names);
  return new FittedGlm({
    family,
    ...fit,
    ...names,
    ...((classes && { classes }) as { classes: typeof classes }),
    offset: typeof offset === 'string' ? offset : offset !== undefined,
    alpha,
    ...(scale && { scale }),
    hasIntercept: intercept,
  }) as AnyGlmModel;
}
