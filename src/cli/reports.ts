// What `fit` and `pca` print.

import type { GroupedFits } from '../groups/model.js';
import { summarize } from '../iterated/inference.js';
import type { AnyGlmModel, MultinomialModel } from '../iterated/model.js';
import type { PcaModel } from '../pca/model.js';
import { printable } from '../regression/inference/format.js';
import type { Summary } from '../regression/inference/summary.js';
import type { AnyLinearModel } from '../regression/model.js';
import type { Matrix } from '../rows/matrix.js';
import { inFlags } from './wording.js';

/** As a table for people, or as the fields of `--json`. */
export interface Report {
  text(): string;
  fields(): object;
}

/** More than this would not fit a screen. `--json` has them all. */
const [SHOWN_COMPONENTS, SHOWN_COLUMNS] = [8, 50];

const isMatrix = (value: unknown): value is Matrix<Float64Array> => Object(value).data instanceof Float64Array;

export function jsonText(value: object): string {
  const plain = (_: string, field: unknown) => {
    if (field instanceof Float64Array) return [...field];
    if (!isMatrix(field)) return field;
    return Array.from({ length: field.rows }, (_, row) =>
      field.data.subarray(row * field.cols, (row + 1) * field.cols),
    );
  };
  // JSON leaves some control characters as they are. Escaped, they mean the same.
  return `${JSON.stringify(value, plain, 2).replace(/[^\n]+/g, printable)}\n`;
}

const summaryText = (summary: Summary | Summary[]) =>
  `${[summary]
    .flat()
    .join('\n\n')
    .replace(/^Note: .*/gm, inFlags)}\n`;

function linearFields(model: AnyLinearModel, summary: Summary | Summary[]) {
  const { intercept, coefficients, featureNames, targetNames, r2, count, diagnostics } = model;
  return { intercept, coefficients, featureNames, targetNames, r2, count, summary, diagnostics };
}

export function linearReport(model: AnyLinearModel, summary: Summary | Summary[]): Report {
  return { text: () => summaryText(summary), fields: () => linearFields(model, summary) };
}

/** A report with more fields, which its text may give in one more line. */
export function extended({ text, fields }: Report, more: object, line?: string): Report {
  return { text: () => (line ? `${text()}${line}\n` : text()), fields: () => ({ ...fields(), ...more }) };
}

/** Labels to the left, and figures to the right. */
function aligned(rows: readonly string[][]): string[] {
  const widths = rows[0].map((_, j) => rows.reduce((width, cells) => Math.max(width, cells[j].length), 0));
  const pad = (cell: string, j: number) => (j === 0 ? cell.padEnd(widths[j]) : cell.padStart(widths[j]));
  return rows.map((cells) => cells.map(pad).join('  ').trimEnd());
}

function multinomialText({
  classes,
  intercept,
  coefficients,
  featureNames,
  count,
  deviance,
}: MultinomialModel): string {
  const line = (name: string, value: (k: number) => number) => [
    printable(name),
    ...classes.map((_, k) => value(k).toPrecision(6)),
  ];
  const rows = [
    ['', ...classes.map((label) => printable(String(label)))],
    line('intercept', (k) => intercept[k]),
    ...featureNames.map((name, j) => line(name, (k) => coefficients.data[k * coefficients.cols + j])),
  ];
  return `${aligned(rows).join('\n')}\n\nRows: ${count}\nDeviance: ${deviance.toPrecision(6)}\n`;
}

/** A multinomial model has no summary. */
export function glmReport(model: AnyGlmModel, summary?: Summary): Report {
  const { family, classes, intercept, coefficients, featureNames, targetNames, deviance, count, diagnostics } = model;
  return {
    text: () => (summary ? summaryText(summary) : multinomialText(model as MultinomialModel)),
    fields: () => ({
      family,
      classes,
      intercept,
      coefficients,
      featureNames,
      targetNames,
      deviance,
      count,
      summary,
      diagnostics,
    }),
  };
}

export function groupsReport({ groups, failures, diagnostics }: GroupedFits<AnyLinearModel>, level?: number): Report {
  const summaryOf = (model: AnyLinearModel) => summarize(model, { level });
  return {
    text: () =>
      groups.map(({ key, model }) => `Group: ${printable(String(key))}\n${summaryText(summaryOf(model))}`).join('\n'),
    fields: () => ({
      groups: groups.map(({ key, model }) => ({ key, ...linearFields(model, summaryOf(model)) })),
      failures: failures.map(({ key, code, message }) => ({ key, code, message })),
      diagnostics,
    }),
  };
}

export function pcaReport(model: PcaModel): Report {
  const { components, explainedVariance, explainedVarianceRatio, featureNames, mean, scale, count, diagnostics } =
    model;
  return {
    text: () => pcaText(model),
    fields: () => ({
      components,
      explainedVariance,
      explainedVarianceRatio,
      featureNames,
      mean,
      scale,
      count,
      diagnostics,
    }),
  };
}

function pcaText({ components, explainedVariance, explainedVarianceRatio, featureNames, count }: PcaModel): string {
  const shown = [...explainedVariance.subarray(0, SHOWN_COMPONENTS).keys()];
  const upTo = (k: number) => explainedVarianceRatio.subarray(0, k + 1).reduce((sum, share) => sum + share, 0);
  const line = (label: string, cell: (k: number) => string) => [label, ...shown.map(cell)];
  const rows = [
    line('', (k) => `PC${k + 1}`),
    line('Standard deviation', (k) => Math.sqrt(explainedVariance[k]).toPrecision(5)),
    line('Share of variance', (k) => explainedVarianceRatio[k].toFixed(4)),
    line('Cumulative share', (k) => upTo(k).toFixed(4)),
    line('', () => ''),
    ...featureNames
      .slice(0, SHOWN_COLUMNS)
      .map((name, j) => line(printable(name), (k) => components.data[k * components.cols + j].toFixed(4))),
  ];
  const lines = [...aligned(rows), '', `Rows: ${count}`];
  if (components.rows > SHOWN_COMPONENTS || components.cols > SHOWN_COLUMNS) {
    const kept = `${components.rows} components of ${components.cols} columns`;
    lines.push(
      `The model has ${kept}, with ${upTo(components.rows).toFixed(4)} of the variance. --json prints them all.`,
    );
  }
  return `${lines.join('\n')}\n`;
}
