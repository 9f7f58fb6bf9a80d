import { figure, printHeading, printTable } from '../report/markdown.ts';
import type { Ceilings } from './ceilings.ts';
import type { Timing } from './cell.ts';

export interface Result extends Timing {
  name: string;
  large: boolean;
  /** The first call of another process, which never looks for a GPU. */
  firstOnCpuMs: number;
}

/** The least time that one thread could take in float64: that of its memory or of its arithmetic. */
function floorMs({ readBytes, writeBytes, multiplyAdds }: Timing, ceilings: Ceilings): number {
  const memory = readBytes / ceilings.readBytes + writeBytes / ceilings.writeBytes;
  return Math.max(memory, multiplyAdds / ceilings.multiplyAdds);
}

/** `labels` name the setups. The first is the default, and the second is one thread of the CPU. */
export function printSweep(title: string, labels: string[], ceilings: Ceilings, results: Result[]): void {
  const [read, write, peak] = [ceilings.readBytes, ceilings.writeBytes, ceilings.multiplyAdds].map((rate) =>
    figure(rate / 1e6),
  );
  printHeading(title, `One thread reads ${read} GB/s, writes ${write} GB/s and does ${peak} G multiply-adds a second.`);
  const distance = (result: Result) => result.warmMs[1] / floorMs(result, ceilings);
  for (const large of [true, false]) {
    const ranked = results.filter((result) => result.large === large).sort((a, b) => distance(b) - distance(a));
    printTable(
      [
        'Feature',
        'Shape',
        'First, ms',
        'First on CPU, ms',
        ...labels.map((label) => `${label}, ms`),
        'Floor, ms',
        'From floor',
        'Auto over best',
      ],
      ranked.map((result) => {
        const { name, rows, cols, firstMs, warmMs } = result;
        return [
          name,
          `${figure(rows)} × ${figure(cols)}`,
          ...[firstMs, result.firstOnCpuMs, ...warmMs, floorMs(result, ceilings)].map(figure),
          `${distance(result).toFixed(1)}×`,
          (warmMs[0] / Math.min(...warmMs)).toFixed(2),
        ];
      }),
    );
  }
}
