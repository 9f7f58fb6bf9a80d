import { fitPca, save } from 'gramian';
import type { ColumnValues } from 'gramian/io';
import { type Series, toCloud } from '../../data/cloud.ts';
import { firstTwo, MOST_COMPONENTS, rowOf } from '../../pca/tasks.ts';
import type { Context } from '../../work/context.ts';
import { Failure } from '../../work/failure.ts';
import { type FileRequest, fitTable, plottedBatches } from '../rows.ts';
import { colouringOf } from './colouring.ts';

export async function analyseFile(request: FileRequest, context: Context) {
  const { target, targetKind, features, width, rows } = request;
  if (rows < 3) throw new Failure('Two components need at least three rows.');
  const own = { components: Math.min(width, rows - 1, MOST_COMPONENTS), scale: request.columns === 'scaled' };
  const [pca, ms] = await fitTable(request, context, (table, options) => fitPca(table, { ...options, ...own }));

  const [scores, cells]: [Series[], ColumnValues[]] = [[], []];
  for await (const batch of plottedBatches(request, features, context)) {
    // A picture needs fewer digits than a fit.
    scores.push(firstTwo(await pca.transform(batch, { signal: context.signal, tolerance: 1e-4 })));
    if (target) cells.push(batch[target]);
  }
  const { labels, ordered, groupOf } = colouringOf(cells, targetKind === 'date');
  const groups = cells.map((batch) => new Uint8Array(batch.length).map((_, row) => groupOf(batch[row])));
  const { count, featureNames, explainedVariance, explainedVarianceRatio, diagnostics } = pca;
  return {
    cloud: toCloud(scores.map((series, batch) => ({ ...series, groups: groups[batch] }))),
    legend: { labels, ordered, hasRest: groups.some((batch) => batch.includes(labels.length)) },
    loadings: [0, 1].map((k) => rowOf(pca.loadings, k)),
    saved: save(pca),
    options: own,
    ...{ count, featureNames, explainedVariance, explainedVarianceRatio, diagnostics, ms },
  };
}

export type FileComponents = Awaited<ReturnType<typeof analyseFile>>;
