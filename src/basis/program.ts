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
  /** The functions after the sections', as their factors: an earlier function, or −1 less an input. */
  readonly products?: readonly (readonly number[])[];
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

/** One function, as in `Evaluation.products`. */
export type Factors = readonly number[];

/** A basis's functions in order. A number stands for that input as it is. */
export type FixedPointProgram = readonly (Family | Factors | number)[];

export const isFamily = (part: FixedPointProgram[number]): part is Family => Object(part).shape !== undefined;

/** The kinds of function in shaders/basis.wgsl, which numbers them from 1. */
export const SHAPES = ['chebyshev', 'gaussians', 'sigmoids', 'waves', 'splines'] as const;

/**
 * A coordinate u = (warp(x) − origin)·rate of one input, which the GPU holds with 48 fractional bits.
 * The warp is x itself, unless a period or knots describe it.
 */
export interface Axis {
  readonly input: number;
  readonly origin: number;
  readonly rate: number;
  /** The warp removes whole periods. */
  readonly period?: number;
  /** The warp is i + 1 at knot i, and has slope `slopes[p]` where p knots are at most x. */
  readonly knots?: readonly number[];
  readonly slopes?: readonly number[];
}

/** Functions of one kind, of the same coordinates. `farthest` is the largest |u| among the rows. */
export interface Family {
  readonly shape: (typeof SHAPES)[number];
  readonly count: number;
  readonly axes: readonly Axis[];
  /** What shaders/basis.wgsl reads for these functions. */
  readonly constants: readonly number[];
  /** The largest |u| at which the GPU can evaluate them. */
  readonly reach: number;
  /** Function `index` stays within `radius` of the middle of its range, and so does 0. */
  radius(index: number, farthest: number): number;
  error(index: number, farthest: number): number;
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

/**
 * The width of each function's range on the GPU, and its error, on rows like those that the basis was placed on.
 * An input that stands as it is has undefined, and so has a product.
 */
export function fixedPointBounds(program?: BasisProgram) {
  return (program?.fixedPoint() ?? []).flatMap((part) =>
    !isFamily(part)
      ? undefined
      : Array.from({ length: part.count }, (_, index) => ({
          span: 2 * part.radius(index, 0),
          error: part.error(index, 0),
        })),
  );
}
