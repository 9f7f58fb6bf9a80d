import { paddedStride, type Workspace } from '../../simd/workspace.js';
import type { WideArray } from '../../wide/wide.js';
import { PANEL_BYTES, type Panels } from '../panels.js';

/** A float64 matrix that products of panels are added to, and the wide total that it is folded into. */
export class Totals {
  private readonly stride: number;
  private readonly recent: number;
  private readonly hi: number;
  private readonly lo: number;

  constructor(
    private readonly space: Workspace,
    private readonly width: number,
  ) {
    this.stride = paddedStride(width);
    this.recent = space.zeros((width + 1) * this.stride);
    this.hi = space.zeros(width * this.stride);
    this.lo = space.zeros(width * this.stride);
  }

  /** Adds gain·AᵀB. */
  addCross(a: Panels, b = a, gain = 1): void {
    a.cross(a.address, b.address, PANEL_BYTES, a.steps, this.width, this.recent, this.stride * 8, gain);
  }

  fold(): void {
    this.space.kernels.foldWide(this.recent, this.hi, this.lo, this.stride * 8, this.width);
  }

  /** Each column's sum of squares so far. */
  diagonal(into: Float64Array): Float64Array {
    const memory = this.space.f64;
    const [recent, hi, step] = [this.recent >>> 3, this.hi >>> 3, (this.stride + 1) | 0];
    for (let j = 0; j < into.length; j++) into[j] = memory[recent + j * step] + memory[hi + j * step];
    return into;
  }

  read(): WideArray {
    const { space, stride, width } = this;
    this.fold();
    return { hi: space.readRows(this.hi, stride, width, width), lo: space.readRows(this.lo, stride, width, width) };
  }
}
