// Every column, rounded to 16 bits and packed. That is enough to show that most of them stay out of a lasso.

import { floats } from '../../base/floats.js';
import { roundUp } from '../../base/numbers.js';
import { inStretches, STEP_WORK, type Steps } from '../../base/steps.js';
import type { Workspace } from '../../simd/workspace.js';
import { type Columns, stripWidth, transposed } from './columns.js';

/** Times the root of the rows, this bounds the error of a cosine. Each entry is off by half a step, in a length of 32,000. */
const COSINE_ERROR = 1 / 31_000;
/** Residuals that stay in cache while the columns pass. */
const MOST_VECTORS = 128;

/** The residuals of a fit, with what holds its coefficients back. */
export interface Residuals {
  /** One a counted row. The mean of a column times these is its pull, so they are 0 on rows that were left out. */
  readonly values: Float64Array;
  /** The weight of ‖w‖₁. */
  readonly l1: number;
}

/** The columns whose pull is over the bar, strongest first, and no more than `most`. */
export function strongest(pulls: Float64Array, bar: number, most = pulls.length): number[] {
  const over: number[] = [];
  for (let j = 0; j < pulls.length; j++) if (pulls[j] > bar) over.push(j);
  return over.sort((a, b) => pulls[b] - pulls[a]).slice(0, most);
}

export class Screen {
  /** Bytes in each packed column. */
  readonly stride: number;
  readonly address: number;
  /** Each column's weighted root mean square, in the penalty's units. */
  readonly units: Float64Array;
  private readonly roots: number;
  private readonly room: { values: number; vectors: number; terms: number; most: number };

  /** A column counts from its `origin`, and times its factor. */
  static *of(
    space: Workspace,
    columns: Columns,
    origin: Float64Array,
    factors: Float64Array,
    positive: boolean,
  ): Steps<Screen> {
    const screen = new Screen(space, columns, positive);
    const { address, stride, roots, units } = screen;
    const table = transposed(columns, columns.counted, origin, factors);
    const width = stripWidth(table.cols);
    // The last column is read as far as its packed length.
    const strip = space.zeros(width * table.cols + 8);
    const pack = (start: number, end: number) => {
      table.copyRows(start, end - start, space.f64, strip / 8);
      for (let j = start; j < end; j++)
        units[j] = space.kernels.toShorts(strip + (j - start) * table.cols * 8, roots, address + j * stride, stride);
    };
    yield* inStretches(units.length, pack, width);
    return screen;
  }

  private constructor(
    readonly space: Workspace,
    { shares, sizes }: Columns,
    readonly positive: boolean,
  ) {
    const [rows, cols] = [roundUp(shares.length, 8), roundUp(sizes.length, 2)];
    [this.stride, this.units] = [2 * rows, floats(sizes.length)];
    this.address = space.allocate((cols * rows) / 4);
    const [roots, values, vectors, terms, most] = [rows, rows, (MOST_VECTORS * rows) / 4, MOST_VECTORS, cols].map(
      (count) => space.zeros(count),
    );
    space.f64.set(shares.map(Math.sqrt), roots / 8);
    [this.roots, this.room] = [roots, { values, vectors, terms, most }];
  }

  /** For each column, the most that any of these pull on it, over what the penalty holds back. `bound` allows for the rounding. */
  *pulls(all: readonly Residuals[], bound: boolean): Steps<Float64Array> {
    const { space, address, stride, roots, units, room } = this;
    const { toShorts, mostCosines } = space.kernels;
    const [pulls, error] = [floats(units.length), bound ? COSINE_ERROR * Math.sqrt(stride / 2) : 0];
    for (let first = 0; first < all.length; first += MOST_VECTORS) {
      const block = all.slice(first, first + MOST_VECTORS);
      const gains = block.map(({ values, l1 }, k) => {
        space.f64.set(values, room.values / 8);
        return toShorts(room.values, roots, room.vectors + k * stride, stride) / l1;
      });
      // The kernel's f32 holds the gains only as shares of the greatest.
      const greatest = Math.max(...gains) || 1;
      const terms = new Float32Array(space.f64.buffer, room.terms, 2 * MOST_VECTORS).fill(0);
      for (const [k, gain] of gains.entries()) {
        const at = 2 * k - (k % 4);
        [terms[at], terms[at + 4]] = [gain / greatest, (error * gain) / greatest];
      }
      space.clear(room.most, units.length);
      const fours = Math.ceil(block.length / 4);
      const measure = (start: number, end: number) => {
        mostCosines(
          address + start * stride,
          end - start,
          stride,
          room.vectors,
          fours,
          room.terms,
          Number(this.positive),
          room.most + start * 8,
        );
        const most = space.f64.subarray(room.most / 8);
        for (let j = start; j < end; j++) pulls[j] = Math.max(pulls[j], most[j] * greatest * units[j]);
      };
      yield* inStretches(units.length, measure, roundUp((32 * STEP_WORK) / stride / fours, 2));
    }
    return pulls;
  }
}
