// The posterior of a fit in the space of the rows. Outside that space the prior is all there is.

import { tabulate } from '../base/floats.js';
import type { Posterior } from '../regression/model.js';
import type { RowSpace } from '../regression/wide/row-space.js';

export async function liftPosterior(posterior: Posterior, space: RowSpace): Promise<Posterior> {
  const { data, rows: rank } = posterior.covariance;
  const prior = 1 / posterior.priorPrecision;
  const axes = tabulate(data.length, (at) => (at % (rank + 1) === 0 ? Math.sqrt(prior) : 0));
  const { coefficients } = await space.lift(axes, new Float64Array(rank), 0);
  const priorVariances = Float64Array.from(space.frame.factors, (factor) => prior * (factor || 1) ** 2);
  return {
    ...posterior,
    covariance: { data: new Float64Array(), rows: 0, cols: 0 },
    lowRank: {
      priorVariances,
      directions: { data: coefficients, rows: rank, cols: priorVariances.length },
      remaining: { data: data.map((entry) => entry / prior), rows: rank, cols: rank },
    },
  };
}
