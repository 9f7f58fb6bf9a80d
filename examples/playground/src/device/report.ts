import { backendName, count, duration, roughly } from '../ui/format.ts';
import type { Device, Target, Timing } from './tasks.ts';

/** A check or a benchmark, with its result on each backend so far. */
export interface Line {
  readonly name: string;
  readonly results: Partial<Record<Target, Timing>>;
}

export const resultsOf = (lines: readonly Line[]) => lines.flatMap(({ results }) => Object.values(results));

export function wordsFor({ fault, error, diagnostics, speed }: Timing): string {
  if (fault) return `FAIL ${fault}`;
  const passes = diagnostics && diagnostics.passes > 1 ? ` after ${diagnostics.passes} passes` : '';
  const found = `error ${roughly(error as number)}, ${diagnostics?.precision}${passes}`;
  if (!speed) return `pass, ${found}`;
  return `${speed.gflops.toPrecision(3)} GFLOP/s, ${count(speed.rows)} rows in ${duration(speed.ms)}, ${found}`;
}

export function conclusion({ hasGpu }: Device, lines: readonly Line[]): { passed: boolean; text: string } {
  const results = resultsOf(lines);
  const failed = results.filter(({ fault }) => fault).length;
  if (failed > 0) return { passed: false, text: `${failed} of ${results.length} checks failed.` };
  const where = hasGpu ? 'on WebGPU and the CPU.' : 'on the CPU. There is no WebGPU here to check.';
  return { passed: true, text: `All ${results.length} checks passed ${where}` };
}

export function reportOf(device: Device, lines: readonly Line[], version: string): string {
  return [
    `gramian ${version}: ${conclusion(device, lines).text}`,
    ...Object.entries(device.facts).map(([label, value]) => `${label}: ${value}`),
    '',
    ...lines.flatMap(({ name, results }) =>
      Object.entries(results).map(
        ([backend, each]) => `${name} on ${backendName(backend as Target)}: ${wordsFor(each)}`,
      ),
    ),
  ].join('\n');
}
