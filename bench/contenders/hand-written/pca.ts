import { columnMeans, type Dense, type Floats, type Matrix, zeros } from '../../linalg/dense.ts';
import { orthonormaliseRows, rayleighRitz, topEigenpairs } from '../../linalg/eigen.ts';
import type { PcaFit } from '../../problems/problem.ts';
import { Random } from '../../problems/random.ts';
import { type Engine, PADDING, type Resident, roundUp } from '../engines/engine.ts';
import { designOf } from './design.ts';
import { blockMoments } from './moments.ts';

const PASSES = 7;
const OVERSAMPLING = 10;

/** Crops or pads with zeros. */
function resize(source: Matrix<Floats>, rows: number, cols: number): Dense {
  const result = zeros(rows, cols);
  const shared = Math.min(cols, source.cols);
  for (let i = 0; i < Math.min(rows, source.rows); i++) {
    for (let j = 0; j < shared; j++) result.data[i * cols + j] = source.data[i * source.cols + j];
  }
  return result;
}

function holdCentred(engine: Engine, x: Matrix, mean: Float64Array): Resident & { width: number } {
  const design = designOf(x);
  const width = roundUp(x.cols, PADDING);
  const resident = engine.hold(roundUp(x.rows, PADDING), width, (data) => {
    for (let i = 0; i < x.rows; i++) design.write(i, mean, data, i * width);
  });
  return { ...resident, width };
}

async function covariancePca(engine: Engine, x: Matrix, count: number) {
  const { mean, scatter } = await blockMoments(engine, { design: designOf(x) });
  return { mean, ...topEigenpairs(scatter, count) };
}

/** A fixed number of passes of subspace iteration, then Rayleigh–Ritz. */
async function randomizedPca(engine: Engine, x: Matrix, count: number) {
  const mean = columnMeans(x);
  const centred = holdCentred(engine, x, mean);
  let image = new Random(0).normals(roundUp(count + OVERSAMPLING, PADDING), centred.width);
  let basis = image;
  for (let pass = 0; pass < PASSES; pass++) {
    basis = orthonormaliseRows(image);
    image = { ...basis, data: new Float64Array(await centred.timesGram(basis)) };
  }
  centred.dispose?.();
  const { values, vectors } = rayleighRitz(basis, image, count);
  return { mean, values, vectors: resize(vectors, count, x.cols) };
}

export async function fitPca(engine: Engine, x: Matrix, count: number): Promise<PcaFit> {
  const { mean, values, vectors } = await (x.rows > x.cols ? covariancePca : randomizedPca)(engine, x, count);
  return { mean, components: vectors, explainedVariance: values.map((value) => value / (x.rows - 1)) };
}

export async function transform(engine: Engine, x: Matrix, { mean, components }: PcaFit): Promise<Float64Array> {
  const centred = holdCentred(engine, x, mean);
  const vectors = resize(components, roundUp(components.rows, PADDING), centred.width);
  const data = await centred.project(vectors);
  centred.dispose?.();
  return resize({ data, rows: x.rows, cols: vectors.rows }, x.rows, components.rows).data;
}
