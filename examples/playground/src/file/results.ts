import * as Plot from '@observablehq/plot';
import { Chart, COLOURS } from '../ui/chart.ts';
import { copyButton, div, el, scroller, showFigures, table } from '../ui/dom.ts';
import { count, digits } from '../ui/format.ts';
import { card, wide } from '../ui/layout.ts';
import { codeFor } from './code.ts';
import type { FileFit, FileRequest } from './tasks.ts';

const HEADINGS = ['Term', 'Estimate', 'Std. error', 't', 'p', '95% from', 'to'];

const pValue = (p: number | null) => (p !== null && p < 1e-16 ? '< 1e-16' : digits(p, 2));

/** The summary, plots, saved model and code of a fit. */
export class FileResults {
  private readonly figures = el('dl', { className: 'figures large' });
  private readonly terms = div('');
  private readonly notes = el('p', { className: 'note' });
  private readonly observed = new Chart('Observed against fitted values', 'short');
  private readonly residuals = new Chart('Residuals against fitted values', 'short');
  private readonly code = el('code');
  private readonly download = el('a', { className: 'button primary', download: 'model.json' }, 'Download the model');
  readonly elements = [
    wide(div('card', this.figures, this.terms, this.notes)),
    card('Observed against fitted', this.observed.element),
    card('Residuals', this.residuals.element),
    wide(
      card(
        'The same fit in code',
        scroller('Code', el('pre', {}, this.code)),
        div(
          'actions',
          this.download,
          copyButton('Copy the code', () => this.code.textContent ?? ''),
        ),
      ),
    ),
  ];

  constructor() {
    this.hide(true);
  }

  hide(hidden: boolean): void {
    for (const element of this.elements) element.hidden = hidden;
  }

  show({ summary, diagnostics, observed, residuals, saved }: FileFit, request: FileRequest): void {
    this.hide(false);
    showFigures(this.figures, {
      'Rows fitted': count(summary.count),
      'Rows dropped': count(diagnostics.droppedRows),
      'R²': summary.r2.toFixed(4),
      'Residual SD': digits(summary.residualSd),
      F: digits(summary.f),
    });
    const rows = summary.terms.map(({ name, estimate, standardError, t, p, lower, upper }) => [
      name,
      ...[digits(estimate, 6), digits(standardError), digits(t), pValue(p), digits(lower), digits(upper)],
    ]);
    this.terms.replaceChildren(table('Summary', HEADINGS, rows));
    const partly = observed.count < summary.count ? [`The plots show the first ${count(observed.count)} rows.`] : [];
    this.notes.textContent = [...summary.notes, ...partly].join(' ');

    const line = { stroke: COLOURS.fit, clip: true };
    const x = { label: 'Fitted' };
    const diagonal = Plot.line(observed.x, { x: Plot.identity, y: Plot.identity, ...line });
    this.observed.draw(() => ({ x, y: { label: request.target }, marks: [diagonal] }), observed);
    this.residuals.draw(() => ({ x, y: { label: 'Observed − fitted' }, marks: [Plot.ruleY([0], line)] }), residuals);

    this.code.textContent = codeFor(request);
    URL.revokeObjectURL(this.download.href);
    this.download.href = URL.createObjectURL(new Blob([saved], { type: 'application/json' }));
  }
}
