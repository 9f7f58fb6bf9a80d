import { backendName, count, duration, roughly } from '../ui/format.ts';
import type { Target, Verdict } from './tasks.ts';

/** A check or a timing, with its result on each backend so far. */
export interface Line {
  readonly name: string;
  readonly results: Partial<Record<Target, Verdict>>;
}

/** All that is known so far. */
export interface Findings {
  readonly facts: Record<string, string>;
  readonly checks: Line[];
  readonly timings: Line[];
  hasGpu: boolean;
  /** Why the GPU was not checked to the end. */
  gpuFault?: string;
  finished: boolean;
}

export const resultsOf = (lines: readonly Line[]) => lines.flatMap(({ results }) => Object.values(results));

export function wordsFor({ fault, error, diagnostics, speed }: Verdict): string {
  if (fault) return `FAIL ${fault}`;
  const passes = diagnostics && diagnostics.passes > 1 ? ` after ${diagnostics.passes} passes` : '';
  const found = `error ${roughly(error as number)}, ${diagnostics?.precision}${passes}`;
  return speed ? `${count(speed.rows)} rows in ${duration(speed.ms)}, ${found}` : `pass, ${found}`;
}

/** Empty unless both backends were timed on the same rows. */
export function comparison({ results: { webgpu, cpu } }: Line): string {
  if (!webgpu?.speed || webgpu.speed.rows !== cpu?.speed?.rows) return '';
  const ratio = cpu.speed.ms / webgpu.speed.ms;
  return `WebGPU is ${Math.max(ratio, 1 / ratio).toFixed(1)} times ${ratio >= 1 ? 'as fast' : 'as slow'}`;
}

export function conclusion({ checks, timings, hasGpu, gpuFault, finished }: Findings) {
  const results = resultsOf([...checks, ...timings]);
  const failed = results.filter(({ fault }) => fault).length;
  const faults = [failed > 0 && `${failed} of ${results.length} checks failed.`, gpuFault].filter(Boolean);
  if (faults.length > 0) return { passed: false, text: [...faults, ...(finished ? [] : ['Not finished.'])].join(' ') };
  if (!finished) return { passed: true, text: `Not finished: ${results.length} checks have passed.` };
  const where = hasGpu ? 'on WebGPU and the CPU.' : 'on the CPU. There is no WebGPU here to check.';
  return { passed: true, text: `All ${results.length} checks passed ${where}` };
}

export function reportOf(findings: Findings, version: string): string {
  const linesOf = (line: Line) => [
    ...Object.entries(line.results).map(
      ([backend, each]) => `${line.name} on ${backendName(backend as Target)}: ${wordsFor(each)}`,
    ),
    ...(comparison(line) ? [`${line.name}: ${comparison(line)}`] : []),
  ];
  return [
    `gramian ${version}: ${conclusion(findings).text}`,
    ...Object.entries(findings.facts).map(([label, value]) => `${label}: ${value}`),
    '',
    ...[...findings.checks, ...findings.timings].flatMap(linesOf),
  ].join('\n');
}
