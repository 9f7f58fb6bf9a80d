// The posterior of a fit in the space of the rows. Outside that space the prior is all there is.

import { tabulate } from '../base/floats.js';
import { rowOf, scaleInPlace } from '../linalg/dense.js';
import { eigen } from '../linalg/eigen.js';
import type { Posterior } from '../regression/model.js';
import type { RowSpace } from '../regression/wide/row-space.js';

export async function liftPosterior(posterior: Posterior, space: RowSpace): Promise<Posterior> {
  const { data, rows: rank } = posterior.covariance;
  const prior = 1 / posterior.priorPrecision;
  const learnt = tabulate(data.length, (at) => (at % (rank + 1) === 0 ? prior : 0) - data[at]);
  const { values, vectors } = await space.rows.job.run(eigen(learnt, rank, () => rank));
  for (const [k, value] of values.entries()) scaleInPlace(rowOf(vectors, k, rank), Math.sqrt(Math.max(value, 0)));
  const { coefficients } = await space.lift(vectors, new Float64Array(rank), 0);
  const priorVariances = Float64Array.from(space.factors, (factor) => prior * (factor || 1) ** 2);
  return {
    ...posterior,
    covariance: { data: new Float64Array(), rows: 0, cols: 0 },
    lowRank: { priorVariances, reduction: { data: coefficients, rows: rank, cols: priorVariances.length } },
  };
}
