import { cpus } from 'node:os';
import { accuracySuite } from './accuracy.ts';
import { cpuSuite, shapesSuite } from './cpu.ts';
import type { Suite } from './suite.ts';
import { webgpuSuite } from './webgpu.ts';

export const SUITES: Record<string, Suite> = {
  cpu: cpuSuite,
  shapes: shapesSuite,
  webgpu: webgpuSuite,
  accuracy: accuracySuite,
};

export function printPreamble(): void {
  console.log(`# Benchmarks

${cpus()[0]?.model ?? 'Unknown processor'}, ${cpus().length} cores. Warm is a median. Cold is the first call in a new \
process, with the start of the backend. Peak is that call's growth in resident memory, beyond the input (Linux only).`);
}
