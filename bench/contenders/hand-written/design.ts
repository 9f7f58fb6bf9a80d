import { columnMeans, type Floats, type Matrix, zeros } from '../../linalg/dense.ts';
import { type Basis, type Input, type LinearFit, shapeOf, type Waves } from '../../problems/problem.ts';
import { toRawPowers, unitInterval } from './polynomial.ts';

/** The rows of Φ, made as they are needed. */
export interface Design {
  rows: number;
  size: number;
  /** Writes φ(xᵢ) − shift from `out[at]` on. */
  write(i: number, shift: Float64Array, out: Floats, at: number): void;
  /** Converts a fit on these columns to the basis that was asked for. */
  restore(fit: LinearFit): LinearFit;
}

const SAMPLE_ROWS = 64;

const unchanged = (fit: LinearFit) => fit;

function identityDesign(x: Input): Design {
  const { rows, cols } = shapeOf(x);
  const write: Design['write'] = Array.isArray(x)
    ? (i, shift, out, at) => subtractInto(x[i], 0, cols, shift, out, at)
    : (i, shift, out, at) => subtractInto(x.data, i * cols, cols, shift, out, at);
  return { rows, size: cols, write, restore: unchanged };
}

function subtractInto(
  source: ArrayLike<number>,
  from: number,
  count: number,
  shift: Float64Array,
  out: Floats,
  at: number,
) {
  let j = 0;
  // Unrolled, because on narrow data this copy costs as much as the product that follows it.
  for (; j + 4 <= count; j += 4) {
    out[at + j] = source[from + j] - shift[j];
    out[at + j + 1] = source[from + j + 1] - shift[j + 1];
    out[at + j + 2] = source[from + j + 2] - shift[j + 2];
    out[at + j + 3] = source[from + j + 3] - shift[j + 3];
  }
  for (; j < count; j++) out[at + j] = source[from + j] - shift[j];
}

function polynomialDesign({ data, rows }: Matrix, degree: number): Design {
  const { middle, scale } = unitInterval(data);
  return {
    rows,
    size: degree,
    write(i, shift, out, at) {
      const t = (data[i] - middle) * scale;
      for (let j = 0, power = t; j < degree; j++, power *= t) out[at + j] = power - shift[j];
    },
    restore: (fit) => toRawPowers([fit.intercept, ...fit.coefficients], { middle, scale }),
  };
}

function gaussianDesign({ data, rows }: Matrix, centers: Float64Array, width: number): Design {
  const rate = -0.5 / width ** 2;
  return {
    rows,
    size: centers.length,
    write(i, shift, out, at) {
      for (let j = 0; j < centers.length; j++) {
        const distance = data[i] - centers[j];
        out[at + j] = Math.exp(rate * distance * distance) - shift[j];
      }
    },
    restore: unchanged,
  };
}

function waveDesign({ data, rows, cols }: Matrix, waves: Waves): Design {
  const toRadians = (turns: number) => 2 * Math.PI * turns;
  const [frequencies, phases] = [waves.frequencies.flat(), waves.phases].map((turns) =>
    Float64Array.from(turns, toRadians),
  );
  const amplitude = Math.sqrt(2 / phases.length);
  return {
    rows,
    size: phases.length,
    write(i, shift, out, at) {
      for (let j = 0; j < phases.length; j++) {
        let angle = phases[j];
        for (let k = 0; k < cols; k++) angle += frequencies[j * cols + k] * data[i * cols + k];
        out[at + j] = amplitude * Math.cos(angle) - shift[j];
      }
    },
    restore: unchanged,
  };
}

/** Bases take a Matrix, and all but waves one of a single column. */
export function designOf(x: Input, basis?: Basis): Design {
  if (!basis) return identityDesign(x);
  if (basis.kind === 'polynomial') return polynomialDesign(x as Matrix, basis.degree);
  if (basis.kind === 'randomFourier') return waveDesign(x as Matrix, basis);
  return gaussianDesign(x as Matrix, Float64Array.from(basis.centers), basis.width);
}

/** Means of the first rows: near enough to protect f32 sums, without a pass over the data. */
export function estimateMeans(design: Design): Float64Array {
  const sample = zeros(Math.min(SAMPLE_ROWS, design.rows), design.size);
  const noShift = new Float64Array(design.size);
  for (let i = 0; i < sample.rows; i++) design.write(i, noShift, sample.data, i * design.size);
  return columnMeans(sample);
}
