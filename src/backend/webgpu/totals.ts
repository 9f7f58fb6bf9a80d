import reduce from '../../../shaders/reduce.wgsl';
import { Wide } from '../../base/wide.js';
import { type GpuSession, linearGroups } from './session.js';
import type { Kernel } from './shader.js';

const SPLITS_PER_THREAD = 32;

/** The 96-bit running totals of shaders/lib/totals.wgsl. */
export class GpuTotals {
  readonly buffer: GPUBuffer;
  readonly entries: number;
  private readonly session: GpuSession;

  constructor(session: GpuSession, entries: number) {
    this.session = session;
    this.entries = entries;
    this.buffer = session.buffer(entries * 12);
    this.reset();
  }

  static reducer(session: GpuSession): Promise<Kernel> {
    return session.kernel(reduce);
  }

  /** Adds `splits` sets of f32 partial sums. */
  addPartials(reducer: Kernel, partials: GPUBuffer, splits: number): void {
    const { entries, buffer } = this;
    const groups = linearGroups(entries, Math.ceil(splits / SPLITS_PER_THREAD));
    this.session.dispatch(reducer, groups, { entries, splits }, { partials, totals: buffer });
  }

  /** Reads the totals, which a wide number holds exactly. */
  read(use: (total: (entry: number) => Wide) => unknown): Promise<void> {
    const { entries } = this;
    return this.session.read(this.buffer, entries * 12, (data) => {
      const words = new Uint32Array(data);
      const total = new Wide();
      return use((entry) => {
        total.set((words[entry + 2 * entries] | 0) * 2 ** 64);
        return total.add(words[entry + entries] * 2 ** 32).add(words[entry]);
      });
    });
  }

  reset(): void {
    this.session.scoped(() => this.session.clear(this.buffer));
  }
}
