import type { BasisKernel } from '../simd/kernels.js';
import type { Workspace } from '../simd/workspace.js';

/** Writes the basis functions of `rows` row-major rows at `x` to `to`, with their low parts `lo` bytes on, or none. */
export type Evaluate = (x: number, rows: number, to: number, lo: number) => void;

/** How the CPU evaluates a basis: by a kernel, in sections, or by `bind`. The first two can be cloned to a Worker. */
export interface Evaluation {
  /** The number of basis functions. */
  readonly count: number;
  readonly kernel?: BasisKernel;
  /** Laid out as the kernel describes in simd/assembly. */
  readonly parameters?: Float64Array;
  readonly table?: Float64Array;
  /** Side by side. One with no evaluation is its inputs as they stand. */
  readonly sections?: readonly { readonly inputs: readonly number[]; readonly evaluation?: Evaluation }[];
  bind?(space: Workspace, inputs: number, capacity: number, wide: boolean): Evaluate;
}

/** What the backends need to evaluate a basis. The identity has none. */
export interface BasisProgram extends Evaluation {
  /** A bound on the RMS error of function `index` on the CPU, given the RMS of its values. */
  error(index: number, rms: number, wide: boolean): number;
  /** The same functions in the GPU's terms, for rows around `near`. Without them the host evaluates the basis. */
  fixedPoint(near?: Float64Array): FixedPointProgram | undefined;
  /** Whether function `index` is in the caller's units, so that a tiny size does not mean that it vanishes. */
  hasUnits?(index: number): boolean;
  pieces?(): Pieces;
}

/** A basis as a function of coordinates u = (x − origin)·rate, which the GPU holds with 48 fractional bits. */
export interface FixedPointProgram {
  readonly origin: readonly number[];
  readonly rate: number;
  /** What shaders/basis.wgsl reads for these functions. */
  readonly constants: Float64Array;
  /** The largest |u| at which the GPU can evaluate the functions. */
  readonly reach: number;
  /** Every function stays within span/2 of `middle`. */
  readonly middle: number;
  readonly span: number;
  /** A bound on the error of function `index`, where no |u| exceeds `farthest`. */
  error(index: number, farthest?: number): number;
}

/** Intervals of a single input, on each of which every function is nearly a polynomial. Beyond them it is constant. */
export interface Pieces {
  readonly count: number;
  /** Interval i runs from edge(i) up to edge(i + 1). */
  edge(index: number): number;
  readonly degree: number;
  /** The most that a function differs from its interpolant at an interval's Chebyshev points. */
  readonly error: number;
}

export const onHost = () => undefined;

/** For each function that the GPU evaluates, the width of its range and its error, on rows like those it was placed on. */
export function fixedPointBounds(program?: BasisProgram): ({ span: number; error: number } | undefined)[] {
  const fixed = program?.fixedPoint();
  return fixed
    ? Array.from({ length: program?.count ?? 0 }, (_, j) => ({ span: fixed.span, error: fixed.error(j) }))
    : [];
}
