import {
  type Entry,
  isMeasured,
  isWrong,
  type Measurement,
  type Result,
  validPeers,
  warmMedian,
} from '../harness/race.ts';
import type { Diagnostics } from '../problems/problem.ts';
import { figure, MISSING, printTable } from './markdown.ts';

export interface Target {
  ratio: number;
  /** Whether gramian must also match the digits of the peer that sets the bar. */
  matchDigits?: boolean;
}

export interface Race {
  label: string;
  results: Result[];
  target?: Target;
}

/** One of gramian's entries against the fastest peer of a kind. */
export interface Comparison {
  heading?: string;
  foreign?: boolean;
}

const DEFAULT_TOLERANCE = 1e-6;

export function entryLabel({ name, settings = {} }: Entry): string {
  return [name, settings.backend, settings.tolerance?.toExponential(), settings.threads && `${settings.threads} thread`]
    .filter(Boolean)
    .join(' ');
}

export function describeRung({ precision, passes, solver, fallback }: Diagnostics): string {
  const parts = [precision, `${passes} ${passes === 1 ? 'pass' : 'passes'}`, solver, fallback && 'CPU fallback'];
  return parts.filter(Boolean).join(', ');
}

function resultCells(result: Result): string[] {
  if (!isMeasured(result)) return [...new Array(5).fill(MISSING), `failed: ${result.error.split('\n')[0]}`];
  const { warmMs, coldMs, digits, peakBytes, diagnostics } = result;
  return [
    figure(warmMedian(result)),
    String(warmMs.length),
    figure(coldMs),
    `${digits.toFixed(1)}${isWrong(result) ? ' (wrong)' : ''}`,
    peakBytes === undefined ? MISSING : (peakBytes / 1e6).toFixed(0),
    diagnostics ? describeRung(diagnostics) : '',
  ];
}

/** Tables come at the end of a suite. These lines keep what a run that is cut short had measured. */
export function printProgress(results: Result[]): void {
  for (const result of results) {
    const measured = (m: Measurement) => `${figure(warmMedian(m) ?? m.coldMs)} ms, ${m.digits.toFixed(1)} digits`;
    console.error(`  ${entryLabel(result)}: ${isMeasured(result) ? measured(result) : result.error}`);
  }
}

const warmOrNever = (result: Measurement) => warmMedian(result) ?? Number.POSITIVE_INFINITY;

function verdict(ours: Measurement, bar: Measurement, ratio: number, target: Target): string {
  const promised = -Math.log10(ours.settings?.tolerance ?? DEFAULT_TOLERANCE);
  if (ours.digits < Math.max(promised, target.matchDigits ? bar.digits : 0)) return 'missed (digits)';
  if (ours.diagnostics?.fallback) return 'missed (CPU fallback)';
  return ratio >= target.ratio ? 'met' : 'missed';
}

/** Without gramian's result or a valid peer's there is no ratio to give. */
function ratioRows({ label, results, target }: Race, { foreign }: Comparison): string[][] {
  const ours = results.find(({ name, settings }) => name === 'gramian' && !settings?.threads);
  const [bar] = validPeers(results, foreign).sort((a, b) => warmOrNever(a) - warmOrNever(b));
  if (!ours || !isMeasured(ours) || !bar) return [];
  const ratio = warmOrNever(bar) / warmOrNever(ours);
  const against = target ? [`${target.ratio}×`, verdict(ours, bar, ratio, target)] : [];
  return [[label, figure(warmMedian(ours)), bar.name, figure(warmMedian(bar)), `${ratio.toFixed(2)}×`, ...against]];
}

export function printRaces(races: Race[], comparisons: Comparison[] = [{}]): void {
  printTable(
    ['Workload', 'Contender', 'Warm ms', 'Samples', 'Cold ms', 'Digits', 'Peak MB', 'Notes'],
    races.flatMap(({ label, results }) =>
      results.map((result, i) => [i === 0 ? label : '', entryLabel(result), ...resultCells(result)]),
    ),
  );
  const judged = races.some(({ target }) => target) ? ['Target', 'Verdict'] : [];
  for (const comparison of comparisons) {
    printTable(
      [comparison.heading ?? 'Workload', 'gramian ms', 'Best valid peer', 'Peer ms', 'Ratio', ...judged],
      races.flatMap((race) => ratioRows(race, comparison)),
    );
  }
}
