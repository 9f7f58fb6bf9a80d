import type { Kernels } from '../simd/kernels.js';
import type { Workspace } from '../simd/workspace.js';

/** Terms that each lane of the CPU's Gram kernel sums in its own type. */
export const PANEL_DEPTH = 64;
export const LAYER_BYTES = 64;
/** The extra cache line keeps neighbouring panels out of each other's cache sets. */
export const PANEL_BYTES = PANEL_DEPTH * LAYER_BYTES + 64;

const LANES = { F64: 2, F32: 4, I16: 8 };

/** A block of Z as the CPU's Gram kernel reads it, with the kernels for its type. assembly/panels.ts has the layout. */
export class Panels {
  readonly address: number;
  /** Rows in a layer. */
  readonly lanes: number;
  readonly pack: Kernels['panelsF64'];
  readonly cross: Kernels['crossF64'];
  /** Layers that are filled. */
  depth = 0;

  constructor(space: Workspace, width: number, format: keyof typeof LANES = 'F64') {
    this.address = space.allocate((Math.ceil(width / 4) * PANEL_BYTES) / 8);
    this.lanes = LANES[format];
    this.pack = space.kernels[`panels${format}`];
    this.cross = space.kernels[`cross${format}`];
  }
}
