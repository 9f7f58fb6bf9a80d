import { hasFashionMnist, loadFashionMnist } from '../../scripts/fashion-mnist.ts';
import type { Dense } from '../linalg/dense.ts';
import { curve, embeddings, factorData, gaussians, linearTarget, surface, toBytes } from './generate.ts';
import { type Problem, toFloat64 } from './problem.ts';
import { Random } from './random.ts';

export interface Workload {
  /** What `--workloads` selects it by. */
  id: string;
  title: string;
  create(): Problem;
}

export function sizeLabel(...lengths: number[]): string {
  return lengths.map((length) => length.toLocaleString('en-US')).join(' × ');
}

function leastSquares(id: string, rows: number, cols: number): Workload {
  return {
    id,
    title: `OLS ${sizeLabel(rows, cols)}`,
    create() {
      const random = new Random(cols);
      return linearTarget(random, random.normals(rows, cols));
    },
  };
}

const IMAGES = `${hasFashionMnist() ? 'Fashion-MNIST' : 'SYNTHETIC pixels (no Fashion-MNIST here)'} 60,000 × 784`;

function imageBytes() {
  return hasFashionMnist() ? loadFashionMnist() : toBytes(factorData(new Random(1), 60_000, 784));
}

function images(): Dense {
  const pixels = toFloat64(imageBytes());
  for (let i = 0; i < pixels.data.length; i++) pixels.data[i] /= 255;
  return pixels;
}

const embedded = () => embeddings(new Random(1), 100_000, 768);

export const WORKLOADS: Workload[] = [
  leastSquares('A', 1_000_000, 32),
  leastSquares('B', 100_000, 256),
  leastSquares('C', 1_000, 8),
  {
    id: 'D',
    title: 'Degree 9, 1,000,000 points in [0, 100]',
    create: () => curve(new Random(1), 1_000_000, { kind: 'polynomial', degree: 9 }),
  },
  {
    id: 'E',
    title: `PCA top 50, ${IMAGES}`,
    create: () => ({ task: 'fitPca', x: images(), components: 50 }),
  },
  {
    id: 'E8',
    title: 'The same from Uint8Array',
    create: () => ({ task: 'fitPca', x: imageBytes(), components: 50 }),
  },
  {
    id: 'F',
    title: 'PCA top 10, 2,000 × 10,000',
    create: () => ({ task: 'fitPca', x: factorData(new Random(1), 2_000, 10_000), components: 10 }),
  },
  {
    id: 'G',
    title: '128 Gaussians, 1,000,000 points',
    create: () => curve(new Random(1), 1_000_000, gaussians(128)),
  },
  {
    id: 'H',
    title: '512 random Fourier features, 200,000 × 8, ridge',
    create: () => surface(new Random(1), 200_000, 8, 512),
  },
  {
    id: 'K',
    title: 'PCA top 50 of embeddings, 100,000 × 768 Float32',
    create: () => ({ task: 'fitPca', x: embedded(), components: 50 }),
  },
  {
    id: 'K2',
    title: 'The same, top 2',
    create: () => ({ task: 'fitPca', x: embedded(), components: 2 }),
  },
  {
    id: 'K3',
    title: 'transform of those embeddings to 50 components',
    create: () => ({ task: 'transform', x: embedded(), components: 50 }),
  },
];
