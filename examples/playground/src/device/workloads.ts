// The jobs that are timed on both backends, at the default tolerance. Their answers are checked too.
import { fitGlm, fitLinear, fitPca, type JobOptions } from 'gramian';
import { type Measured, measure } from './checks.ts';
import { embeddings, errorOf, groupedClasses, pairedRows } from './problems.ts';

interface Workload {
  readonly name: string;
  /** Counts of rows, of which a slow device gets only the first. The last takes up to 140 MB. */
  readonly sizes: readonly number[];
  /** Makes the data, which is not timed. */
  prepare(rows: number): (job: JobOptions) => Promise<Measured>;
}

export const WORKLOADS: readonly Workload[] = [
  {
    name: 'One-pass fit, 256 Float32 columns',
    sizes: [2048, 8192, 32_768, 131_072],
    prepare(rows) {
      const problem = pairedRows(rows, 256, { Values: Float32Array });
      return async (job) => measure(await fitLinear(problem.x, problem.y, job), problem);
    },
  },
  {
    name: 'PCA of embeddings, 384 Float32 columns',
    sizes: [1024, 4096, 16_384, 65_536],
    prepare(rows) {
      const { x, variances } = embeddings(rows, 384, 10);
      return async (job) => {
        const { explainedVariance, diagnostics } = await fitPca(x, { ...job, components: variances.length });
        return { error: errorOf(explainedVariance, variances), diagnostics };
      };
    },
  },
  {
    name: 'Logistic fit, 64 Float32 columns',
    sizes: [512, 2048, 8192, 32_768, 131_072, 524_288],
    prepare(rows) {
      const problem = groupedClasses(rows, 64);
      return async (job) => measure(await fitGlm(problem.x, problem.y, { ...job, family: 'binomial' }), problem);
    },
  },
];
