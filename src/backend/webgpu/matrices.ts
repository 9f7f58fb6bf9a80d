// Float64 matrices that stay on the device between passes, all in one buffer.
import combineRows from '../../../shaders/combine-rows.wgsl';
import dotRows from '../../../shaders/dot-rows.wgsl';
import type { Combination, DeviceMatrices, Region } from '../backend.js';
import { threads, VALUE_WORK } from './grid.js';
import type { GpuSession } from './session.js';
import type { Kernel } from './shader.js';

/** Of shaders/combine-rows.wgsl. */
const ABSENT = 0xffffffff;
/** To read two values, multiply them and add. */
const TERM_WORK = 3 * VALUE_WORK;
/** Of the threads of shaders/dot-rows.wgsl. */
const PAIRINGS = 6;

export class GpuMatrices implements DeviceMatrices {
  private constructor(
    private readonly session: GpuSession,
    readonly memory: GPUBuffer,
    private readonly kernels: { dot: Kernel; combine: Kernel },
  ) {}

  /** Undefined if the device has no room for so many values. */
  static async open(session: GpuSession, values: number): Promise<GpuMatrices | undefined> {
    const [memory] = (await session.reserve(1, 8 * values)) ?? [];
    if (!memory) return undefined;
    const [dot, combine] = await Promise.all([session.kernel(dotRows), session.kernel(combineRows)]);
    return new GpuMatrices(session, memory, { dot, combine });
  }

  async write({ at }: Region, values: Float64Array): Promise<void> {
    await this.session.submit();
    this.session.send(this.memory, values, 8 * at);
  }

  dotRows(result: Region, a: Region, b: Region): void {
    const { session, kernels, memory } = this;
    const grid = { groups: a.rows * b.rows, work: (a.cols + 64 * PAIRINGS) * TERM_WORK };
    const parameters = { result: result.at, a: a.at, b: b.at, cols: b.rows, terms: a.cols };
    session.dispatch(kernels.dot, grid, parameters, { memory });
  }

  combineRows({ at, rows, cols }: Region, { base, factors, less }: Combination): void {
    const { session, kernels, memory } = this;
    const [a, b] = less ?? [];
    const terms = b?.rows ?? 0;
    const starts = { base: base?.at ?? ABSENT, factors: factors?.at ?? ABSENT, a: a?.at ?? 0, b: b?.at ?? 0 };
    const grid = threads(rows * cols, (terms + 2) * TERM_WORK);
    session.dispatch(kernels.combine, grid, { ...starts, result: at, rows, cols, terms }, { memory });
  }

  async read({ at, rows, cols }: Region): Promise<Float64Array> {
    const values = new Float64Array(rows * cols);
    const bytes = { buffer: this.memory, offset: 8 * at, size: values.byteLength };
    await this.session.readAll([bytes], (data) => values.set(new Float64Array(data)));
    return values;
  }

  dispose(): void {
    this.session.free(this.memory);
  }
}
