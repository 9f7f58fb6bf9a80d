// The columns that each kind of model reads from a file, and those that it adds.
import type { PredictOptions } from '../apply/linear-map.js';
import { anyModelOf } from '../groups/keyed-rows.js';
import { type GroupedFits, isGrouped } from '../groups/model.js';
import type { TableColumns } from '../io/piece.js';
import { predictIntervals } from '../iterated/inference.js';
import { type AnyGlmModel, type GlmModel, isGlm } from '../iterated/model.js';
import type { AnyLinearModel, LinearModel } from '../regression/model.js';
import type { Label } from '../rows/labels.js';
import type { Matrix } from '../rows/matrix.js';
import { type Schema, targetLabel } from '../rows/schema.js';
import type { Saved } from '../saving/kinds.js';
import { usageError } from './failure.js';

export interface PredictFlags {
  interval?: 'confidence' | 'prediction';
  level?: number;
  weights?: string;
  offset?: string;
}

type Values = Float64Array | Matrix<Float64Array>;

export interface Applied {
  readonly schema?: Schema;
  /** Of the columns that it adds. */
  readonly names: readonly string[];
  /** Columns that it reads beside those of x, as numbers and as text. */
  readonly numbers?: readonly string[];
  readonly labels?: readonly string[];
  apply(x: TableColumns | Matrix, options: PredictOptions, batch: TableColumns): Promise<Values>;
  /** Gives a column of text too, named `class`. */
  classify?(x: TableColumns | Matrix, options: PredictOptions, batch: TableColumns): Promise<(Label | null)[]>;
}

export const asMatrix = (values: Values) =>
  values instanceof Float64Array ? { data: values, rows: values.length, cols: 1 } : values;

export function sideBySide(parts: readonly Values[]): Matrix<Float64Array> {
  const matrices = parts.map(asMatrix);
  const [{ rows }, cols] = [matrices[0], matrices.reduce((sum, part) => sum + part.cols, 0)];
  const data = new Float64Array(rows * cols);
  let first = 0;
  for (const { data: own, cols: width } of matrices) {
    for (let row = 0; row < rows; row++)
      for (let j = 0; j < width; j++) data[row * cols + first + j] = own[row * width + j];
    first += width;
  }
  return { data, rows, cols };
}

function namesOf({ intercept, targetNames }: AnyLinearModel, prefix = 'prediction'): string[] {
  return typeof intercept === 'number'
    ? [prefix]
    : Array.from(intercept, (_, j) => `${prefix}_${targetLabel(targetNames, j) ?? j}`);
}

function linear(
  model: AnyLinearModel | GroupedFits<AnyLinearModel>,
  { interval, level, weights }: PredictFlags,
): Applied {
  const any = isGrouped(model) ? anyModelOf(model) : model;
  const { schema } = any.predictor;
  if (!interval) return { schema, names: namesOf(any), apply: (x, options) => model.predict(x, options) };
  return {
    schema,
    names: ['prediction', 'lower', 'upper'].flatMap((prefix) => namesOf(any, prefix)),
    numbers: weights ? [weights] : [],
    async apply(x, options, batch) {
      const given = weights ? (batch[weights] as Float64Array) : undefined;
      const intervals = await predictIntervals(model as LinearModel, x, { ...options, level, weights: given });
      return sideBySide([intervals.mean, intervals[interval].lower, intervals[interval].upper]);
    },
  };
}

function grouped(fits: GroupedFits<AnyLinearModel>, flags: PredictFlags): Applied {
  const { groupBy } = fits;
  if (!groupBy) throw usageError("This model's groups came from no column, so it cannot find them in a file.");
  const [applied, columns] = [linear(fits, flags), [groupBy].flat()];
  const isText = (_: string, j: number) => typeof [fits.groups[0].key].flat()[j] === 'string';
  const numbers = [...(applied.numbers ?? []), ...columns.filter((name, j) => !isText(name, j))];
  return { ...applied, labels: columns.filter(isText), numbers };
}

function generalised(model: AnyGlmModel, flags: PredictFlags): Applied {
  const { family, classes = [], linearPredictor } = model;
  const offset = flags.offset ?? (typeof model.offset === 'string' ? model.offset : undefined);
  const { interval, level } = flags;
  if (interval && family === 'multinomial') throw usageError('A multinomial model has no intervals.');
  if (interval === 'prediction' || flags.weights)
    throw usageError('This model has only --interval confidence, with no --weights.');
  const withOffset = (options: PredictOptions, batch: TableColumns) => ({
    ...options,
    offset: offset && linearPredictor.schema ? offset : (batch[offset ?? ''] as Float64Array | undefined),
  });
  return {
    schema: linearPredictor.schema,
    names:
      family === 'multinomial'
        ? classes.map((label) => `probability_${label}`)
        : ['prediction', ...(interval ? ['lower', 'upper'] : [])],
    numbers: offset ? [offset] : [],
    async apply(x, options, batch) {
      if (!interval) return model.predict(x, withOffset(options, batch));
      const { mean, confidence } = await predictIntervals(model as GlmModel, x, {
        ...withOffset(options, batch),
        level,
      });
      return sideBySide([mean, confidence.lower, confidence.upper]);
    },
    classify: family.endsWith('nomial')
      ? (x, options, batch) => model.classify(x, withOffset(options, batch))
      : undefined,
  };
}

export function predictionsOf(model: Saved<'linear' | 'groups' | 'glm'>, flags: PredictFlags): Applied {
  if (!flags.interval && (flags.level ?? flags.weights) !== undefined)
    throw usageError('--level and --weights need --interval.');
  if (isGlm(model)) return generalised(model, flags);
  if (flags.offset) throw usageError('--offset needs a model that was fitted with --family.');
  return isGrouped(model) ? grouped(model, flags) : linear(model, flags);
}
