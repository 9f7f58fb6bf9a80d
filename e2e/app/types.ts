// Compiled against the installed declarations, and never run.
import {
  accumulate,
  fitLinear,
  fitPca,
  GramianError,
  load,
  type Matrix,
  mergeMoments,
  polynomial,
  save,
  solveLinear,
  summarize,
} from 'gramian';
import { openTable, readTable } from 'gramian/io';

const x = [1, 2, 3];
const basis = polynomial({ degree: 2 });

const model = await fitLinear(x, x, { basis, backend: 'cpu' });
model.intercept satisfies number;
(await model.predict(x)) satisfies Float64Array;
summarize(model).terms[0].standardError satisfies number | null;

const several = await fitLinear(x, { data: new Float32Array(6), rows: 3, cols: 2 });
several.intercept satisfies Float64Array;
(await several.predict(x)) satisfies Matrix;

const pca = await fitPca([x, x], { components: 0.95, solver: 'subspace' });
(await pca.transform([x])).data[0] satisfies number;

solveLinear(mergeMoments([await accumulate(x, x, { basis })]), { alpha: 1 }).r2 satisfies number;

load(save(model), { kind: 'linear' }).intercept satisfies number | Float64Array;
load(structuredClone(pca), { kind: 'pca' }).components satisfies Matrix;

(await fitLinear(await readTable('flights.csv'), { target: 'delay' })).r2 satisfies number;
(await fitLinear(await openTable('flights.parquet'), { target: 'delay' })).r2 satisfies number;

// @ts-expect-error: the class is exported only as a type.
export const isPca = pca instanceof (await import('gramian')).PcaModel;

export const isBadCell = (error: unknown) => error instanceof GramianError && error.code === 'NON_FINITE';

// @ts-expect-error: a misspelt option must not compile, as it would if the declarations had decayed to `any`.
await fitLinear(x, x, { lambda: 1 });
// @ts-expect-error: nor must an unknown solver.
await fitPca([x, x], { solver: 'svd' });
