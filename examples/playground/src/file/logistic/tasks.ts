import { fitGlm, type GlmModel, GramianError, type MultinomialModel, save, summarize } from 'gramian';
import { rowOf } from '../../pca/tasks.ts';
import type { Context } from '../../work/context.ts';
import { Failure } from '../../work/failure.ts';
import { type FileRequest, fitTable, plottedBatches } from '../rows.ts';
import { Outcomes } from './outcomes.ts';

type Model = GlmModel | MultinomialModel;

const RAISE_ALPHA = 'Raise “Ridge penalty α”, or untick a column that gives the class away.';

/** The library's advice on these is for programmers. */
function reworded(error: unknown, { target }: FileRequest): unknown {
  if (!(error instanceof GramianError)) return error;
  if (error.code === 'NOT_CONVERGED')
    return new Failure(`The classes are so nearly separated that the fit does not settle. ${RAISE_ALPHA}`);
  if (error.code !== 'SEPARATED') return error;
  if (error.column === undefined)
    return new Failure(`“${target}” is the same in every row that has no missing value. Untick the emptiest columns.`);
  // Its first sentence names the columns.
  return new Failure(`${error.message.slice(0, error.message.lastIndexOf('. '))}. ${RAISE_ALPHA}`);
}

/** A probability for each row and class, row by row. */
async function probabilitiesOf(model: Model, ...rows: Parameters<Model['predict']>): Promise<Float64Array> {
  if (model.family === 'multinomial') return (await model.predict(...rows)).data;
  const second = await model.predict(...rows);
  return new Float64Array(2 * second.length).map((_, at) => (at % 2 ? second[at >> 1] : 1 - second[at >> 1]));
}

/** A summary for two classes, and for more a row of estimates for each. */
function termsOf(model: Model) {
  if (model.family !== 'multinomial') return { summary: { ...summarize(model) } };
  return { estimates: Array.from(model.intercept, (level, k) => [level, ...rowOf(model.coefficients, k)]) };
}

export async function classifyFile(request: FileRequest, context: Context) {
  const { target, targetValues, features, alpha } = request;
  const family = targetValues > 2 ? 'multinomial' : 'binomial';
  const [model, ms] = await fitTable(request, context, (table, options) =>
    fitGlm(table, { ...options, target, family, alpha }),
  ).catch((error) => {
    throw reworded(error, request);
  });
  const { classes, count, deviance, nullDeviance, featureNames, diagnostics } = model;
  if (!classes)
    throw new Failure(
      `“${target}” holds proportions. If they stand for classes, pass { categories: [${JSON.stringify(target)}] }.`,
    );

  const outcomes = new Outcomes(classes);
  for await (const batch of plottedBatches(request, [target, ...features], context))
    outcomes.add(batch[target], await probabilitiesOf(model, batch, { signal: context.signal }));
  return {
    labels: classes.map(String),
    confusion: outcomes.confusion,
    calibration: outcomes.calibration(),
    saved: save(model),
    ...termsOf(model),
    ...{ family, count, deviance, nullDeviance, featureNames, diagnostics, ms },
  };
}

export type FileClasses = Awaited<ReturnType<typeof classifyFile>>;
