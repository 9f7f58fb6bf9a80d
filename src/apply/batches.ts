import { GramianError } from '../base/errors.js';
import { Job } from '../job/job.js';
import { openStream, orAbort, partsOf } from '../rows/batches.js';
import type { Batch, Batches, Matrix, MatrixInput, TableInput } from '../rows/matrix.js';
import type { Schema } from '../rows/schema.js';
import { Selection } from '../rows/selection.js';
import type { PredictOptions } from './linear-map.js';

type Apply<Values> = (x: MatrixInput | TableInput, options: PredictOptions) => Promise<Values>;

async function* applyToEach<Values extends Float64Array | Matrix>(
  apply: Apply<Values>,
  schema: Schema | undefined,
  batches: Batches | Iterable<Batch>,
  options: PredictOptions,
): AsyncGenerator<Values, void> {
  const job = new Job(options);
  const opening = openStream(batches, schema ? Selection.of(schema).wanted() : {});
  try {
    const stream = await orAbort(opening, options.signal);
    for (let index = 0, rows = 0; ; index++) {
      const { done, value } = await orAbort(Promise.resolve(stream.next()), options.signal);
      if (done) return;
      const x = partsOf(value, schema !== undefined).x as MatrixInput;
      const values = await apply(x, { ...options, onProgress: undefined }).catch((error: unknown) => {
        if (!(error instanceof GramianError)) throw error;
        const { code, message, row, column, option } = error;
        const details = { row: row === undefined ? undefined : rows + row, column, option, cause: error };
        throw new GramianError(code, `In batch ${index}, which starts at row ${rows}: ${message}`, details);
      });
      rows += values instanceof Float64Array ? values.length : values.rows;
      job.reportRows(rows, undefined);
      yield values;
      if (job.due) await job.pause();
    }
  } finally {
    opening.then(
      (stream) => stream.close(),
      () => {},
    );
  }
}

type Reads = { predictor: { schema?: Schema } } | { linearPredictor: { schema?: Schema }; offset: string | boolean };

function columnsOf(model: Reads): Schema | undefined {
  if ('predictor' in model) return model.predictor.schema;
  const { linearPredictor, offset } = model;
  return linearPredictor.schema?.concat(typeof offset === 'string' ? { name: offset } : []);
}

/** A model's predictions for each batch in turn. A batch is read only when its result is asked for. */
export function predictBatches<Values extends Float64Array | Matrix>(
  model: { predict: Apply<Values> } & Reads,
  batches: Batches | Iterable<Batch>,
  options: PredictOptions = {},
): AsyncGenerator<Values, void> {
  return applyToEach((x, each) => model.predict(x, each), columnsOf(model), batches, { ...options });
}

/** A PCA's scores for each batch in turn. A batch is read only when its result is asked for. */
export function transformBatches(
  pca: { transform: Apply<Matrix<Float64Array>>; schema?: Schema },
  batches: Batches | Iterable<Batch>,
  options: PredictOptions = {},
): AsyncGenerator<Matrix<Float64Array>, void> {
  return applyToEach((x, each) => pca.transform(x, each), pca.schema, batches, { ...options });
}
