import * as Plot from '@observablehq/plot';
import { Chart, COLOURS, GROUP_COLOURS } from '../../ui/chart.ts';
import { div, el, note, showFigures, table } from '../../ui/dom.ts';
import { count, digits, percent } from '../../ui/format.ts';
import { card, legend, wide } from '../../ui/layout.ts';
import { type Analysis, exportCard, list, literal, programFor, summaryTable } from '../analysis.ts';
import { flawOf, type Roles } from '../columns.ts';
import type { ColumnInfo } from '../inspect.ts';
import type { FileRequest } from '../rows.ts';
import type { FileClasses } from './tasks.ts';

const MOST_CLASSES = GROUP_COLOURS.length;

const holdsClasses = (column: ColumnInfo) =>
  column.kind !== 'vector' && !flawOf(column) && column.distinct <= MOST_CLASSES;

const ROLES: Roles = {
  targetLabel: 'Predict',
  featuresLabel: 'From',
  predicts: true,
  canBeTarget: ({ kind }) => kind !== 'vector',
  likelyTarget: (columns) =>
    columns.findLast((column) => holdsClasses(column) && column.distinct === 2) ??
    columns.findLast(holdsClasses) ??
    columns.findLast(ROLES.canBeTarget),
  lack(features, target) {
    if (!target) return 'This file has no column of classes to predict.';
    const { name, kind, distinct } = target;
    const another = 'Choose another column under “Predict”';
    if (distinct > MOST_CLASSES) {
      const remedy = kind === 'text' ? another : `${another}, or a linear regression under “Analysis”`;
      return `“${name}” has over ${MOST_CLASSES} different values, which is too many classes. ${remedy}.`;
    }
    if (distinct < 2 && kind !== 'unreadable') return `“${name}” is ${flawOf(target)}. ${another}.`;
    return features === 0 ? 'Choose at least one column to predict from.' : undefined;
  },
};

function termsTable({ summary, estimates = [], labels, featureNames }: FileClasses): HTMLElement {
  if (summary) return summaryTable(summary.terms, 'z');
  const rows = ['intercept', ...featureNames].map((name, j) => [name, ...estimates.map((row) => digits(row[j], 6))]);
  return table('Summary', ['Term', ...labels], rows);
}

function notesOn({ summary, labels }: FileClasses): string {
  if (!summary)
    return 'Each term’s estimates sum to 0. The difference of two is a change in the log odds of those classes.';
  return [`The estimates are changes in the log odds of “${labels[1]}” against “${labels[0]}”.`, ...summary.notes].join(
    ' ',
  );
}

/** Gives the legend. Of two classes, the first would only mirror the second. */
function drawCalibration(chart: Chart, { calibration, labels }: FileClasses): HTMLElement {
  const shown = [...labels.keys()].slice(labels.length === 2 ? 1 : 0);
  const at = { x: 'probability', y: 'share' };
  const axis = { domain: [0, 1], inset: 8, tickFormat: '%' };
  chart.draw(() => ({
    x: { label: 'Fitted probability', ...axis },
    y: { label: 'Share of the rows in that class', ...axis },
    r: { range: [1, 8] },
    marks: [
      Plot.line([0, 1], { x: Plot.identity, y: Plot.identity, stroke: COLOURS.fit }),
      shown.map((k) => [
        Plot.line(calibration[k], { ...at, stroke: GROUP_COLOURS[k], strokeOpacity: 0.4 }),
        Plot.dot(calibration[k], { ...at, fill: GROUP_COLOURS[k], r: 'rows' }),
      ]),
    ],
  }));
  return legend(shown.map((k) => [labels[k], GROUP_COLOURS[k]]));
}

const sum = (values: readonly number[]) => values.reduce((total, value) => total + value, 0);

/** The terms, calibration, confusion table, saved model and code of a logistic fit. */
export function logisticAnalysis(): Analysis {
  const figures = el('dl', { className: 'figures large' });
  const [terms, key, confusionTable] = [div(''), div(''), div('')];
  const [notes, confusionNote, exported] = [note(), note(), exportCard()];
  const chart = new Chart('The share of rows in each class against its fitted probability', 'short');

  function show(fit: FileClasses, request: FileRequest): void {
    const { target, features, alpha } = request;
    const { labels, confusion } = fit;
    const totals = confusion.map(sum);
    const counted = sum(totals);
    showFigures(figures, {
      'Rows fitted': count(fit.count),
      'Rows dropped': count(fit.diagnostics.droppedRows),
      Accuracy: percent(sum(confusion.map((row, k) => row[k])) / counted),
      Deviance: digits(fit.deviance, 5),
      'McFadden’s R²': (1 - fit.deviance / fit.nullDeviance).toFixed(4),
    });
    terms.replaceChildren(termsTable(fit));
    notes.textContent = notesOn(fit);
    key.replaceChildren(drawCalibration(chart, fit));
    const rows = confusion.map((row, k) => [labels[k], ...row.map(count)]);
    confusionTable.replaceChildren(table('Likeliest classes', [target, ...labels], rows));
    const which = counted < fit.count ? `${count(counted)} of the fitted rows, drawn at random` : 'The fitted rows';
    const baseline = `Always guessing the commonest is right for ${percent(Math.max(...totals) / counted)}.`;
    confusionNote.textContent = `${which}, with their own class down and their likeliest across. ${baseline}`;
    const program = programFor(request, {
      imports: fit.summary ? ['fitGlm', 'summarize'] : ['fitGlm'],
      options: [
        `family: ${literal(fit.family)}`,
        `target: ${literal(target)}`,
        `features: ${list(features)}`,
        alpha > 0 && `alpha: ${alpha}`,
      ],
      printed: fit.summary ? 'String(summarize(model))' : 'model.classes, model.intercept, model.coefficients',
    });
    exported.show(program, fit.saved);
  }

  return {
    roles: ROLES,
    settings: ['alpha'],
    sampleQuery: 'analysis=logistic&alpha=1&sample=weather&target=5&features=1.2.3.4',
    elements: [
      wide(div('card', figures, terms, notes)),
      card('Calibration', key, chart.element),
      card('Likeliest classes', confusionTable, confusionNote),
      exported.element,
    ],
    async run(call, request) {
      const fit = await call('classifyFile', request);
      return { ...fit, show: () => show(fit, request) };
    },
  };
}
