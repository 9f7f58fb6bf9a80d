import columnEnergy from '../../../shaders/column-energy.wgsl';
import { RUN_ROWS } from '../rounding.js';
import { type GpuSession, linearGroups } from './session.js';
import type { Kernel } from './shader.js';
import { GpuTotals } from './totals.js';

const SQUARED_UNIT = 2 ** 72;

/** Measures columns whose values the host never sees. */
export class EnergyMeter {
  private readonly totals: GpuTotals;

  private constructor(
    private readonly session: GpuSession,
    private readonly kernel: Kernel,
    private readonly columns: number,
  ) {
    this.totals = new GpuTotals(session, 2 * columns);
  }

  static async open(session: GpuSession, columns: number): Promise<EnergyMeter> {
    return new EnergyMeter(session, await session.kernel(columnEnergy), columns);
  }

  /** One with sums of its own. */
  another(): EnergyMeter {
    return new EnergyMeter(this.session, this.kernel, this.columns);
  }

  /** `stride` counts the values in a row. */
  add(values: GPUBuffer, rows: number, stride: number, floats = false): void {
    const { columns, totals } = this;
    const parameters = { rows, runRows: RUN_ROWS, columns, stride, entries: totals.entries, floats: Number(floats) };
    const groups = linearGroups(Math.ceil(rows / RUN_ROWS) * columns);
    this.session.dispatch(this.kernel, groups, parameters, { values, totals: totals.buffer });
  }

  /** The sums since the last reading. */
  async read(): Promise<{ energy: Float64Array; squaredEnergies: Float64Array }> {
    const { columns } = this;
    const [energy, squaredEnergies] = [new Float64Array(columns), new Float64Array(columns)];
    await this.totals.read((total) => {
      for (let j = 0; j < columns; j++)
        [energy[j], squaredEnergies[j]] = [total(j).hi, total(columns + j).hi * SQUARED_UNIT];
    });
    this.totals.reset();
    return { energy, squaredEnergies };
  }
}
