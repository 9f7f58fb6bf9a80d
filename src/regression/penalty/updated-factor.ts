// The float64 Cholesky factor of C + λI on a subset of the columns, which stays in WebAssembly memory. A column joins or
// leaves at a cost of rank², where a new factor would cost rank³.

import { floats } from '../../base/floats.js';
import { EPSILON_64 } from '../../base/numbers.js';
import { inTurn, type Steps } from '../../base/steps.js';
import { type WideArray, widen } from '../../base/wide.js';
import { readRows, writeRows } from '../../linalg/copies.js';
import { dot, norm } from '../../linalg/dense.js';
import { probesOf } from '../../linalg/estimates.js';
import { BOTH_SWEEPS, type Sweep } from '../../linalg/substitution.js';
import { fromScaled, type Triangle, toScaled } from '../../linalg/triangle.js';
import { paddedStride } from '../../simd/workspace.js';
import { type Inverse, leewayOf } from './inverse.js';
import { overRows, type PlainMatrix } from './plain-matrix.js';

/** As a share of a diagonal entry. */
export const LEAST_DAMPING = 1e-12;
/** A new factor costs about as much as changing this share of its columns, and this many more. */
const [CHANGED_SHARE, CHANGED_COLUMNS] = [0.125, 16];
/** The most vectors that are solved together. */
const VECTORS = 8;

export class UpdatedFactor {
  readonly dependent = [];
  kept: number[] = [];
  deviation: Float64Array;
  private ridge = Number.NaN;
  /** The columns that have left since it was made. Each rounds R once more. */
  private removals = 0;
  /** Those whose diagonal entry had to be raised. */
  private readonly damped = new Set<number>();
  private room = { address: 0, stride: 0, vectors: 0 };
  private known?: Inverse;

  constructor(private readonly matrix: PlainMatrix) {
    this.deviation = floats(matrix.size - 1);
  }

  get rounding(): number {
    return EPSILON_64 * (8 + 2 * Math.sqrt(this.kept.length + 4 * this.removals));
  }

  get isDamped(): boolean {
    return this.damped.size > 0;
  }

  /** Starts again. Returns false, and changes nothing, if float64 breaks down. */
  *remake(columns: readonly number[], ridge: number, damping: number): Steps<boolean> {
    const factor = yield* this.matrix.factor(columns, ridge, damping);
    if (!factor) return false;
    const { kept, deviation, upper } = factor.triangle;
    this.kept = [];
    yield* this.reserve(kept.length);
    if (kept.length > 0) yield* writeRows(this.matrix.space, upper, kept.length, this.room.address, this.room.stride);
    [this.kept, this.deviation, this.ridge, this.removals, this.known] = [[...kept], deviation, ridge, 0, undefined];
    this.damped.clear();
    if (damping > 0) for (const j of kept) this.damped.add(j);
    return true;
  }

  /** Moves to these columns one change at a time. Returns false if a new factor would be cheaper, or is needed. */
  *update(columns: readonly number[], ridge: number): Steps<boolean> {
    if (ridge !== this.ridge) return false;
    const { kept, damped } = this;
    // A damped column joins anew, since those that it depended on may have left.
    const stays = floats(this.deviation.length);
    for (const j of columns) stays[j] = this.deviation[j];
    for (const j of damped) stays[j] = 0;
    const joining = columns.filter((j) => stays[j] === 0);
    const leaving = kept.filter((j) => stays[j] === 0).reverse();
    if (joining.length + leaving.length > CHANGED_SHARE * columns.length + CHANGED_COLUMNS) return false;
    yield* this.reserve(columns.length);
    const work = columns.length ** 2 / 8;
    yield* inTurn(leaving.length, work, (at) => this.remove(leaving[at]));
    let holds = true;
    yield* inTurn(joining.length, work, (at) => {
      holds &&= this.append(joining[at]);
    });
    return holds;
  }

  *solve(rightSide: WideArray, start: number): Steps<WideArray> {
    const solved = yield* this.substitute(toScaled(this, rightSide.hi, start), BOTH_SWEEPS);
    return widen(fromScaled(this, solved, floats(this.deviation.length)));
  }

  *inverse(): Steps<Inverse> {
    this.known ??= {
      leeway: leewayOf(this, yield* this.substitute(probesOf(this.kept.length), ['substituteBack']), this.matrix.size),
      gradientNorm: (gradient) => norm(this.forward(toScaled(this, gradient))),
    };
    return this.known;
  }

  *triangle(): Steps<Triangle> {
    const [kept, { address, stride }] = [[...this.kept], this.room];
    const upper = yield* readRows(this.matrix.space, address, stride, kept.length, kept.length);
    // Rotations leave their remains under the diagonal.
    for (let i = 1; i < kept.length; i++) upper.fill(0, i * kept.length, i * kept.length + i);
    return { kept, deviation: this.deviation.slice(), upper };
  }

  private *reserve(rank: number): Steps<void> {
    const { space, size } = this.matrix;
    const old = this.room;
    if (rank < old.stride - 2) return;
    const stride = paddedStride(Math.min(2 * rank + 32, size));
    const address = space.zeros(stride * stride);
    this.room = { address, stride, vectors: space.zeros(VECTORS * stride) };
    yield* inTurn(this.kept.length, old.stride, (i) => {
      const from = old.address / 8 + i * old.stride;
      space.f64.copyWithin(address / 8 + i * stride, from, from + old.stride);
    });
  }

  private remove(column: number): void {
    const { kept, room } = this;
    const place = kept.indexOf(column);
    this.matrix.kernels.removeColumn(room.address, kept.length, place, room.stride);
    kept.splice(place, 1);
    this.damped.delete(column);
    [this.deviation[column], this.known] = [0, undefined];
    this.removals++;
  }

  /** A column that depends on the others is damped. Returns false if rounding has made that too much. */
  private append(column: number): boolean {
    const { kept, matrix, room } = this;
    const [memory, row, rank] = [matrix.space.f64, matrix.address / 8 + column * matrix.size, kept.length];
    const deviation = Math.sqrt(memory[row + column] + this.ridge);
    const above = this.forward(toScaled(this, memory, row));
    const square = 1 - dot(above, above) / (deviation * deviation);
    if (!(square > -Math.sqrt(LEAST_DAMPING))) return false;
    if (square < LEAST_DAMPING) this.damped.add(column);
    let at = room.address / 8 + rank;
    for (let i = 0; i < rank; i++, at += room.stride) memory[at] = above[i] / deviation;
    memory[at] = Math.sqrt(Math.max(Math.abs(square), LEAST_DAMPING));
    kept.push(column);
    [this.deviation[column], this.known] = [deviation, undefined];
    return true;
  }

  /** R⁻ᵀv, as a view that the next solve overwrites. */
  private forward(vector: Float64Array): Float64Array {
    const [{ space, kernels }, { address, stride, vectors }, rank] = [this.matrix, this.room, vector.length];
    space.f64.set(vector, vectors / 8);
    kernels.substituteForward(address, rank, 0, rank, vectors, 1, stride);
    return space.f64.subarray(vectors / 8, vectors / 8 + rank);
  }

  private *substitute(values: Float64Array, sweeps: readonly Sweep[]): Steps<Float64Array> {
    const [{ space, kernels }, { address, stride, vectors }, rank] = [this.matrix, this.room, this.kept.length];
    const count = values.length / (rank || 1);
    space.writeRows(values, rank, vectors, rank + 1);
    for (const sweep of sweeps) {
      yield* overRows(rank, (from, to) => {
        const start = sweep === 'substituteForward' ? from : rank - to;
        kernels[sweep](address + start * stride * 8, rank, start, start + to - from, vectors, count, stride);
      });
    }
    return space.readRows(vectors, rank + 1, count, rank, values);
  }
}
