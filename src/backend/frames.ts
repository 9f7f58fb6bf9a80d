import { floats } from '../base/floats.js';
import { roundUp } from '../base/numbers.js';
import type { Workspace } from '../simd/workspace.js';

/** Offsets within a quad's record, in float64 values. assembly/pack.ts has the same in bytes. */
const FIELDS = { shift: 0, scale: 4, peak: 8, energy: 12, anchor: 16 };
const RECORD = 24;

type Field = keyof typeof FIELDS;

/** Each column's shift, scale and anchor, which packing reads, and its peak and sum of squares, which packing adds to. */
export class Frames {
  readonly address: number;
  private readonly space: Workspace;
  private readonly width: number;

  constructor(space: Workspace, shift: Float64Array) {
    this.space = space;
    this.width = shift.length;
    this.address = space.zeros((roundUp(this.width, 4) / 4) * RECORD);
    this.write('shift', shift);
    // Packing measures a quad until all its peaks are positive, which padding's would never be.
    const padding = this.address / 8 + (this.width >> 2) * RECORD + FIELDS.peak;
    for (let j = this.width % 4; j % 4 !== 0; j++) space.f64[padding + j] = 1;
  }

  write(field: Field, values: Float64Array): void {
    const memory = this.space.f64;
    const start = this.address / 8 + FIELDS[field];
    for (let j = 0; j < this.width; j++) memory[start + (j >> 2) * RECORD + (j & 3)] = values[j];
  }

  read(field: Field, values: Float64Array = floats(this.width)): Float64Array {
    const memory = this.space.f64;
    const start = this.address / 8 + FIELDS[field];
    for (let j = 0; j < this.width; j++) values[j] = memory[start + (j >> 2) * RECORD + (j & 3)];
    return values;
  }

  clearEnergy(): void {
    const memory = this.space.f64;
    const start = this.address / 8 + FIELDS.energy;
    for (let j = 0; j < this.width; j++) memory[start + (j >> 2) * RECORD + (j & 3)] = 0;
  }
}
