import { type FitPcaOptions, fitPca } from 'gramian';
import { FASHION_MNIST_HINT, hasFashionMnist, loadFashionMnist } from '../../scripts/fashion-mnist.ts';
import type { BackendName, Case } from '../contract/case.ts';
import { expectDigits, expectNoFallback } from '../support/expect.ts';
import { fashionMnistVariances } from './expected.json';
import { needing } from './sources.ts';

type Rows = 2000 | 60000;

function fromBytes(rows: Rows, backends?: BackendName[]): Case {
  return {
    name: `the top 50 variances of ${rows} images as bytes match LAPACK to six digits`,
    backends,
    async run(context) {
      const pca = await fitPca(loadFashionMnist(rows), { ...context.options, components: 50 });
      expectNoFallback(context, pca.diagnostics);
      expectDigits(pca.explainedVariance, fashionMnistVariances[rows], 6);
    },
  };
}

function fromFloats(rows: Rows, components: number, solver: FitPcaOptions['solver'], backends?: BackendName[]): Case {
  return {
    name: `the top ${components} variances of ${rows} images as floats match LAPACK to six digits (${solver})`,
    backends,
    async run({ options }) {
      const images = loadFashionMnist(rows);
      const data = new Float64Array(images.data).map((pixel) => pixel / 255);
      const pca = await fitPca({ ...images, data }, { ...options, components, solver });
      const expected = fashionMnistVariances[rows].slice(0, components).map((variance) => variance / 255 ** 2);
      expectDigits(pca.explainedVariance, expected, 6);
    },
  };
}

function needingImages(cases: Case[]): Case[] {
  return needing(hasFashionMnist(), `Fashion-MNIST is absent. ${FASHION_MNIST_HINT}`, () => cases);
}

export function fashionMnistCases(): Case[] {
  return needingImages([
    fromBytes(2000),
    fromFloats(2000, 5, 'subspace', ['cpu']),
    fromFloats(2000, 2, 'gradient', ['cpu']),
    fromBytes(60000, ['cpu']),
    fromFloats(60000, 50, 'auto', ['cpu']),
  ]);
}

/** These take minutes on a software adapter. */
export function longFashionMnistCases(): Case[] {
  return needingImages([
    fromBytes(60000),
    fromFloats(60000, 50, 'auto'),
    fromFloats(2000, 5, 'subspace', ['webgpu']),
    fromFloats(2000, 2, 'gradient', ['webgpu']),
  ]);
}
