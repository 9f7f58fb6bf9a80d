import * as Plot from '@observablehq/plot';
import { Chart, COLOURS } from '../../ui/chart.ts';
import { div, el, note, showFigures } from '../../ui/dom.ts';
import { count, digits } from '../../ui/format.ts';
import { card, wide } from '../../ui/layout.ts';
import { type Analysis, exportCard, sampleNote, summaryTable } from '../analysis.ts';
import { flawOf, type Roles } from '../columns.ts';
import type { FileRequest } from '../rows.ts';
import { codeFor } from './code.ts';
import type { FileFit } from './tasks.ts';

const ROLES: Roles = {
  targetLabel: 'Predict',
  featuresLabel: 'From',
  predicts: true,
  canBeTarget: ({ kind }) => kind !== 'text' && kind !== 'vector',
  likelyTarget: (columns) =>
    columns.findLast((column) => column.kind === 'number' && !flawOf(column)) ?? columns.findLast(ROLES.canBeTarget),
  lack(features, target) {
    if (!target) return 'This file has no column of numbers to predict.';
    return features === 0 ? 'Choose at least one column to predict from.' : undefined;
  },
};

/** The summary, plots, saved model and code of a least-squares fit. */
export function regressionAnalysis(): Analysis {
  const figures = el('dl', { className: 'figures large' });
  const [terms, notes, exported] = [div(''), note(), exportCard()];
  const charts = {
    observed: new Chart('Observed against fitted values', 'short'),
    residuals: new Chart('Residuals against fitted values', 'short'),
  };

  function show({ summary, diagnostics, observed, residuals, saved, raised }: FileFit, request: FileRequest): void {
    showFigures(figures, {
      'Rows fitted': count(summary.count),
      'Rows dropped': count(diagnostics.droppedRows),
      'R²': summary.r2.toFixed(4),
      'Residual SD': digits(summary.residualSd),
      F: digits(summary.f),
    });
    terms.replaceChildren(summaryTable(summary.terms, 't'));
    notes.textContent = [...summary.notes, sampleNote(observed.count, summary.count)].join(' ').trim();

    const line = { stroke: COLOURS.fit, clip: true };
    const x = { label: 'Fitted' };
    const diagonal = Plot.line(observed.x, { x: Plot.identity, y: Plot.identity, ...line });
    charts.observed.draw(() => ({ x, y: { label: request.target }, marks: [diagonal] }), observed);
    charts.residuals.draw(() => ({ x, y: { label: 'Observed − fitted' }, marks: [Plot.ruleY([0], line)] }), residuals);
    exported.show(codeFor(request, raised), saved);
  }

  return {
    roles: ROLES,
    settings: ['degree', 'alpha'],
    sampleQuery: 'sample=weather&target=2&features=1.3.4.5',
    elements: [
      wide(div('card', figures, terms, notes)),
      card('Observed against fitted', charts.observed.element),
      card('Residuals', charts.residuals.element),
      exported.element,
    ],
    async run(call, request) {
      const fit = await call('fitFile', request);
      return { ...fit, show: () => show(fit, request) };
    },
  };
}
