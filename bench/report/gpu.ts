import type { Ceilings } from '../gpu/ceilings.ts';
import type { Profile } from '../gpu/profile.ts';
import { figure, printTable } from './markdown.ts';

export function printCeilings({ flops, dots, copyBytes, uploadBytes }: Ceilings): void {
  printTable(
    ['f32 multiply-add, GFLOP/s', 'Dot products of bytes, 10⁹/s', 'Copy (read + write), GB/s', 'Upload, GB/s'],
    [[flops, dots, copyBytes, uploadBytes].map((rate) => figure(rate / 1e9))],
  );
}

export function printProfiles(profiles: Map<string, Profile>, ceilings: Ceilings): void {
  printTable(
    ['Workload', 'Total ms', 'Upload ms', 'Kernel ms', 'Solve ms', 'Uploaded MB', 'Whole call, of the upload rate'],
    [...profiles].map(([label, { totalMs, uploadMs, kernelMs, solveMs, uploadBytes }]) => [
      label,
      ...[totalMs, uploadMs, kernelMs, solveMs, uploadBytes / 1e6].map(figure),
      `${figure((100 * (uploadBytes / (totalMs / 1000))) / ceilings.uploadBytes)}%`,
    ]),
  );
}
