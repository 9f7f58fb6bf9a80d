import { bindProgram } from '../basis/bind.js';
import { SPARE_ROWS, Stager } from '../rows/stager.js';
import type { Workspace } from '../simd/workspace.js';
import type { Design } from './design.js';
import { Frames } from './frames.js';
import { type RowValues, rowValuesOf } from './link.js';
import { LAYER_BYTES, PANEL_BYTES, PANEL_DEPTH, type Panels } from './panels.js';

/** Where row-major rows go. */
export interface RowBuffer {
  readonly address: number;
  readonly rowBytes: number;
}

/** Staged columns that can be read in whole quads, with their low parts `lo` bytes on, or none. */
export interface Source {
  readonly address: number;
  readonly lo: number;
  readonly rowBytes: number;
  readonly firstQuad: number;
  readonly quads: number;
}

export interface PackerOptions {
  /** Gives basis functions and root weights low parts too, for `packWide`. */
  readonly wide?: boolean;
  /** Measures every value's size. Otherwise a peak tells only whether its column is all zeros. */
  readonly measure?: boolean;
  /** See `Stager`. A basis can turn an infinity into a number, so its inputs are always checked at once. */
  readonly deferChecks?: boolean;
  /** Promises that only `packPanels` in f32 will read the rows. That applies one target's anchor on its way. */
  readonly f32Panels?: boolean;
}

/** Reads a design's rows, evaluates its basis on each slab, and writes Z in the form that a kernel wants. */
export class Packer {
  readonly stager: Stager;
  readonly frames: Frames;
  /** The slab's basis functions, row-major. */
  readonly features: number;
  readonly values: RowValues;
  private readonly space: Workspace;
  readonly sources: Source[];
  private readonly measure: number;
  /** 0 if the rows have no weights. */
  private readonly roots: number;
  private readonly rootLo: number;
  /** The target's column from which packing takes the anchor's products with the whole quads, or 0. */
  private readonly anchored: number;

  constructor(space: Workspace, design: Design, { wide = false, measure, deferChecks, f32Panels }: PackerOptions = {}) {
    const { data, program, features, targets, width } = design;
    const { kernels } = space;
    this.space = space;
    this.measure = measure ? 1 : 0;
    this.frames = new Frames(space, design.shift);
    this.stager = new Stager(space, data, width, deferChecks && !program);
    const { capacity, x } = this.stager;

    const allocate = (values: number, withLo: boolean, fill: 'zeros' | 'allocate') => {
      const address = space[fill](values);
      return { address, lo: withLo ? space[fill](values) - address : 0 };
    };
    const body = program ? allocate((capacity + SPARE_ROWS) * features, wide, 'allocate') : { address: x, lo: 0 };
    this.values = rowValuesOf(space, design, this.stager, body.address);
    const { weights, targets: y, update } = this.values;
    const roots = allocate(capacity, wide && !!weights, 'allocate');
    this.roots = weights && roots.address;
    this.rootLo = roots.lo;
    space.f64[roots.address / 8] = 1;

    // Whole quads of features are packed where they lie. The other columns are gathered into a tail first.
    const bodyQuads = features >> 2;
    const spare = features & 3;
    const tailQuads = Math.ceil(width / 4) - bodyQuads;
    const tail = allocate((capacity + SPARE_ROWS) * tailQuads * 4, body.lo > 0, 'zeros');
    const [bodyRow, tailRow] = [features * 8, tailQuads * 32];
    kernels.copyColumns(roots.address, 0, tail.address + (spare + targets) * 8, tailRow, capacity, 1);
    this.features = body.address;
    this.sources = [
      { address: body.address, lo: body.lo, rowBytes: bodyRow, firstQuad: 0, quads: bodyQuads },
      { address: tail.address, lo: tail.lo, rowBytes: tailRow, firstQuad: bodyQuads, quads: tailQuads },
    ];

    const evaluate = program && bindProgram(program, space, data.x.cols, capacity, wide);
    const anchor = design.anchor && !design.link ? space.copyIn(design.anchor) : 0;
    this.anchored = anchor && f32Panels ? tail.address + spare * 8 : 0;
    if (this.anchored) this.frames.write('anchor', design.anchor as Float64Array);
    const leftover = body.address + bodyQuads * 32;
    this.stager.onSlab = (rows) => {
      evaluate?.(x, rows, body.address, body.lo);
      update?.(rows);
      if (weights)
        kernels.squareRoots(weights, rows, data.weightScale, roots.address, roots.lo && roots.address + roots.lo);
      kernels.copyColumns(leftover, bodyRow, tail.address, tailRow, rows, spare);
      if (body.lo) kernels.copyColumns(leftover + body.lo, bodyRow, tail.address + tail.lo, tailRow, rows, spare);
      kernels.copyColumns(y, targets * 8, tail.address + spare * 8, tailRow, rows, targets);
      for (let target = 0; anchor && target < targets; target++) {
        const column = tail.address + (spare + target) * 8;
        const skipped = column === this.anchored ? bodyQuads * 4 : 0;
        const weights = anchor + target * bodyRow + skipped * 8;
        if (skipped < features)
          kernels.subtractProducts(x + skipped * 8, bodyRow, features - skipped, weights, column, tailRow, rows);
      }
    };
  }

  /** Packs up to `rows` further rows, and returns how many there were. */
  pack(format: 'packF64' | 'packF32', rows: number, block: RowBuffer): number {
    const kernel = this.space.kernels[format];
    const { rowBytes: toRow } = block;
    const { measure } = this;
    const frames = this.frames.address;
    return this.stager.read(rows, (first, count, done) => {
      const to = block.address + done * toRow;
      const roots = this.roots && this.roots + first * 8;
      for (const { address, rowBytes, firstQuad, quads } of this.sources) {
        const from = address + first * rowBytes;
        kernel(from, rowBytes, roots, count, firstQuad, quads, frames, measure, to, toRow);
      }
    });
  }

  /** Fills a block of panels with further rows times `gain`, and returns how many there were. It never measures. */
  packPanels(block: Panels, gain = 1): number {
    const { stager } = this;
    const frames = this.frames.address;
    let rows = 0;
    for (block.depth = 0; block.depth < PANEL_DEPTH; ) {
      const count = stager.take((PANEL_DEPTH - block.depth) * block.lanes);
      if (count === 0) break;
      const first = stager.taken - count;
      const to = block.address + block.depth * LAYER_BYTES;
      const roots = this.roots && this.roots + first * 8;
      const tailRow = this.sources[1].rowBytes;
      let target = this.anchored && this.anchored + first * tailRow;
      for (const { address, rowBytes, firstQuad, quads } of this.sources) {
        const from = address + first * rowBytes;
        block.pack(from, rowBytes, roots, count, firstQuad, quads, frames, gain, to, PANEL_BYTES, target, tailRow);
        target = 0;
      }
      block.depth += Math.ceil(count / block.lanes);
      rows += count;
    }
    return rows;
  }

  /** Like `pack`, with each value's low part written `lo` bytes after it. It always measures. */
  packWide(rows: number, block: RowBuffer, lo: number): number {
    const kernel = this.space.kernels.packWide;
    const { rowBytes: toRow } = block;
    const { rootLo } = this;
    const frames = this.frames.address;
    return this.stager.read(rows, (first, count, done) => {
      const to = block.address + done * toRow;
      const roots = this.roots + first * 8;
      for (const { address, lo: fromLo, rowBytes, firstQuad, quads } of this.sources) {
        const from = address + first * rowBytes;
        kernel(from, fromLo, rowBytes, roots, rootLo, count, firstQuad, quads, frames, to, lo, toRow);
      }
    });
  }
}
