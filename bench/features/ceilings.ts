import { PANEL_BYTES, PANEL_DEPTH, Panels } from '../../src/backend/panels.ts';
import { paddedStride, withWorkspace } from '../../src/simd/workspace.ts';

/** What one thread can reach, per millisecond. */
export interface Ceilings {
  /** From main memory into the cache. */
  readBytes: number;
  /** Into a new array, whose pages the system must first provide. */
  writeBytes: number;
  /** Of the float64 Gram kernel, with its operands in cache. */
  multiplyAdds: number;
}

const LARGE_VALUES = 2 ** 24;
const SLAB_VALUES = 4096;
const WIDTH = 128;
const BLOCKS = 400;

function bestRate(units: number, work: () => void): number {
  const times = Array.from({ length: 7 }, () => {
    const start = performance.now();
    work();
    return performance.now() - start;
  });
  return units / Math.min(...times);
}

export function measureCeilings(): Ceilings {
  const [large, slab] = [new Float64Array(LARGE_VALUES).fill(1), new Float64Array(SLAB_VALUES)];
  const readBytes = bestRate(large.byteLength, () => {
    for (let at = 0; at < large.length; at += SLAB_VALUES) slab.set(large.subarray(at, at + SLAB_VALUES));
  });
  const writeBytes = bestRate(large.byteLength / 2, () => new Float64Array(LARGE_VALUES / 2).fill(1));
  const multiplyAdds = withWorkspace((space) => {
    const { address, cross, lanes } = new Panels(space, WIDTH);
    const stride = paddedStride(WIDTH);
    const sums = space.zeros((WIDTH + 4) * stride);
    space.f64.fill(1, address / 8, sums / 8);
    return bestRate((BLOCKS * PANEL_DEPTH * lanes * WIDTH * (WIDTH + 1)) / 2, () => {
      for (let i = 0; i < BLOCKS; i++)
        cross(address, address, PANEL_BYTES, PANEL_DEPTH, WIDTH, sums, stride * 8, 1, 0, WIDTH);
    });
  });
  return { readBytes, writeBytes, multiplyAdds };
}
