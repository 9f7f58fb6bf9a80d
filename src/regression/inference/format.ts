// A summary as text, laid out like that of R's lm.
import { type Summary, type Term, testDfOf } from './summary.js';

const STARS: [below: number, mark: string][] = [
  [0.001, '***'],
  [0.01, '**'],
  [0.05, '*'],
  [0.1, '.'],
];

/** Characters that would move the cursor, start a terminal's escape or reverse the line are shown as escapes. */
export function printable(name: string): string {
  return name.replace(
    /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function figure(value: number | null, digits: number): string {
  if (value === null) return 'NA';
  if (value === 0) return '0';
  return Math.abs(value) < 1e-4 ? value.toExponential(digits - 1) : value.toPrecision(digits);
}

function probability(p: number | null): string {
  return p !== null && p < 2e-16 ? '<2e-16' : figure(p, 3);
}

function tableOf({ terms: all, level, family, centered, curves = [] }: Summary): string[] {
  const terms = all.filter((_, at) => !curves.some((curve) => curve.terms.includes(at - Number(centered))));
  const percent = (share: number) => `${Number((100 * share).toPrecision(8))}%`;
  const cellsOf = ({ name, estimate, standardError, t, p, lower, upper, vif }: Term) => [
    printable(name),
    figure(estimate, 6),
    figure(standardError, 4),
    figure(t, 4),
    probability(p),
    STARS.find(([below]) => p !== null && p < below)?.[1] ?? '',
    figure(lower, 4),
    figure(upper, 4),
    vif === null ? '' : figure(vif, 3),
  ];
  const ends = [percent((1 - level) / 2), percent((1 + level) / 2)];
  const statistic = family ? 'z' : 't';
  const header = ['', 'Estimate', 'Std. Error', `${statistic} value`, `Pr(>|${statistic}|)`, '', ...ends, 'VIF'];
  const shown = terms.some((term) => term.standardError !== null) ? header.length : 2;
  const rows = [header, ...terms.map(cellsOf)].map((cells) => cells.slice(0, shown));
  const widths = rows[0].map((_, j) => rows.reduce((most, cells) => Math.max(most, cells[j].length), 0));
  const pad = (cell: string, j: number) => (header[j] ? cell.padStart(widths[j] + 1) : cell.padEnd(widths[j]));
  return rows.map((cells) => cells.map(pad).join(' ').trimEnd());
}

function errorsInWords({ errors, clusters, lags }: Summary): string {
  if (errors === 'cluster') return `standard errors for ${clusters} clusters`;
  return `${errors} standard errors${lags === undefined ? '' : ` up to lag ${lags}`}`;
}

function leastSquaresLines(summary: Summary): (string | false)[] {
  const { rank, df, residualSd, r2, adjustedR2, f, fP } = summary;
  return [
    residualSd !== null &&
      `Residual standard error: ${figure(residualSd, 4)} on ${Number(df.toFixed(2))} degrees of freedom`,
    `R-squared${summary.centered ? '' : ' (uncentred)'}: ${figure(r2, 4)}${adjustedR2 === null ? '' : `, adjusted: ${figure(adjustedR2, 4)}`}`,
    f !== null && `F-statistic: ${figure(f, 4)} on ${rank} and ${testDfOf(summary)} DF, p-value: ${probability(fP)}`,
  ];
}

function glmLines({ family, deviance = 0, nullDeviance = 0, dispersion = null, rank, df, r2, f, fP }: Summary) {
  return [
    `Family: ${family}, with a dispersion of ${dispersion === 1 ? 1 : figure(dispersion, 4)}`,
    `Deviance: ${figure(deviance, 6)} on ${df} degrees of freedom`,
    `Null deviance: ${figure(nullDeviance, 6)}, share explained: ${figure(r2, 4)}`,
    f !== null && `Wald chi-squared: ${figure(f * rank, 4)} on ${rank} DF, p-value: ${probability(fP)}`,
  ];
}

export function formatSummary(summary: Summary): string {
  const { target, terms, errors, count, logLikelihood, aic, bic } = summary;
  const legend = STARS.map(([below, mark]) => `'${mark}' ${below}`).join(' ');
  const lines = [
    target !== undefined && `Target: ${printable(target)}`,
    errors === 'classical' ? 'Coefficients:' : `Coefficients, with ${errorsInWords(summary)}:`,
    ...tableOf(summary),
    terms.some((term) => term.p !== null) && `---\nSignif. codes: ${legend}`,
    '',
    ...(summary.curves ?? []).map(
      ({ name, effectiveParameters }) =>
        `Curve of ${printable(name)}: ${figure(effectiveParameters, 3)} effective parameters`,
    ),
    `Rows: ${count}`,
    ...(summary.family ? glmLines(summary) : leastSquaresLines(summary)),
    logLikelihood !== null &&
      `Log-likelihood: ${logLikelihood.toFixed(2)}, AIC: ${aic?.toFixed(2)}, BIC: ${bic?.toFixed(2)}`,
    ...summary.notes.map((note) => `Note: ${note}`),
  ];
  return lines.filter((line) => line !== false).join('\n');
}
