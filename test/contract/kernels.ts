// Each kernel's raw output, with nothing above it that could notice a fault and redo the work on the CPU.

import { expect } from 'chai';
import dotBytes from '../../shaders/lib/dot-bytes.wgsl?code';
import type { Backend, GramMethod, GramSums } from '../../src/backend/backend.ts';
import { cpu } from '../../src/backend/cpu/cpu.ts';
import { slicedMethod } from '../../src/backend/cpu/methods/dense.ts';
import { cpuGramOperator } from '../../src/backend/cpu/products.ts';
import type { Design } from '../../src/backend/design.ts';
import { designOf } from '../../src/backend/placement.ts';
import { survey } from '../../src/backend/survey.ts';
import type { GpuContext } from '../../src/backend/webgpu/context.ts';
import { gpuContext } from '../../src/backend/webgpu/device.ts';
import { webgpuBackend } from '../../src/backend/webgpu/webgpu.ts';
import { finish } from '../../src/base/steps.ts';
import { widen } from '../../src/base/wide.ts';
import { Job } from '../../src/job/job.ts';
import { toDataset } from '../../src/rows/dataset.ts';
import { toTable } from '../../src/rows/table.ts';
import { type BasisSpec, exactDesign } from '../oracle/design.ts';
import { ONE, real, toNumber } from '../oracle/real.ts';
import { range } from '../support/arrays.ts';
import { toBasis } from '../support/linear.ts';
import { evenGaussians, randomWeights } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import { withBindingsOf } from '../support/traffic.ts';
import { type BackendName, type Case, type Context, topic } from './case.ts';
import { threadCases } from './threads.ts';

type Shape = [rows: number, cols: number];

/** Around the edges of vectors, tiles, runs and workgroups, at every size of workgroup tile. */
const FLOAT_SHAPES: Shape[] = [
  [1, 1],
  [3, 2],
  [127, 7],
  [129, 15],
  [1031, 33],
  [257, 62],
  [130, 131],
  [33, 447],
];
const EXACT_SHAPES: Shape[] = [
  [1, 1],
  [5, 2],
  [4099, 3],
  [131, 6],
  [67, 14],
  [259, 21],
  [19, 110],
];
const PRODUCT_SHAPES: [...Shape, vectors: number][] = [
  [1, 1, 1],
  [1029, 30, 1],
  [67, 5, 3],
  [515, 18, 5],
  [259, 67, 17],
  [35, 531, 6],
];

async function backendOf({ device }: Context): Promise<Backend> {
  return device ? webgpuBackend(await gpuContext(device)) : cpu;
}

function designFor(x: unknown, y?: unknown, weights?: number[], basis?: BasisSpec): Design {
  const data = finish(
    toDataset({
      x: toTable('x', x),
      y: y ? toTable('y', y) : undefined,
      weights: weights && toTable('weights', weights),
    }),
  );
  return survey(finish(designOf(data, toBasis(basis))), true);
}

/** Rows of [values − shift | 1]. */
function shifted(rows: number[][], shift: Float64Array): number[][] {
  return rows.map((row) => [...row.map((value, j) => value - shift[j]), 1]);
}

/** Names a method by its arithmetic. A preconditioned one is given a multiple of ZᵀZ as an earlier pass's finding. */
interface Rung {
  precision: string;
  slices?: number;
  rough?: Float64Array;
}

function earlierOf(rough: Float64Array, { width, shift }: Design): Design['earlier'] {
  const size = width - 1;
  const entry = (i: number, j: number) => rough[Math.max(i, j) * width + Math.min(i, j)] / rough[width * width - 1];
  const products = (i: number, j: number) => entry(i, j) - entry(i, size) * entry(j, size);
  return {
    mean: widen(Float64Array.from(range(size, (j) => shift[j] + entry(j, size)))),
    covariance: widen(Float64Array.from(range(size * size, (at) => products(Math.floor(at / size), at % size)))),
  };
}

/** The first of that precision that suits the design, or else the general one, however small the design. */
function gramBy({ methods }: Backend, design: Design, { precision, slices, rough }: Rung): Promise<GramSums> {
  const named = methods.filter((method) => method.precision === precision);
  const method = slices ? slicedMethod(slices) : (named.find((each) => each.suits(design)) ?? named.at(-1));
  const hinted = { ...design, earlier: rough && earlierOf(rough, design) };
  return (method as GramMethod).run(hinted, new Job({})) as Promise<GramSums>;
}

/** Holds ZᵀZ to `bound`, relative to the norms of its columns. Weights may have been scaled. */
async function checkGram(
  backend: Backend,
  design: Design,
  rung: Rung,
  bound: number,
  rows: number[][],
  weights?: number[],
) {
  const { sums, shift, count } = await gramBy(backend, design, rung);
  const z = shifted(rows, shift);
  const { width, data } = design;
  const entry = (i: number, j: number) =>
    z.reduce((sum, row, k) => sum + (weights?.[k] ?? 1) * data.weightScale * row[i] * row[j], 0);
  const norms = range(width, (j) => Math.sqrt(entry(j, j)));
  let worst = 0;
  for (let i = 0; i < width; i++) {
    for (let j = 0; j <= i; j++)
      worst = Math.max(worst, Math.abs(sums.hi[i * width + j] - entry(i, j)) / (norms[i] * norms[j] || 1));
  }
  expect(count).to.equal(rows.length);
  expect(worst, `${rung.precision}, ${rows.length} × ${width}`).to.be.at.most(bound);
}

async function checkExactGram(backend: Backend, design: Design, rung: Rung, rows: number[][]) {
  const { sums, shift } = await gramBy(backend, design, rung);
  const z = shifted(rows, shift).map((row) => row.map(BigInt));
  const { width } = design;
  for (let i = 0; i < width; i++) {
    const found = range(i + 1, (j) => (real(sums.hi[i * width + j]) + real(sums.lo[i * width + j])).toString(16));
    const exact = range(i + 1, (j) => (z.reduce((sum, row) => sum + row[i] * row[j], 0n) * ONE).toString(16));
    expect(found.join() === exact.join(), `row ${i} of ${rows.length} × ${width} is exact`).to.equal(true);
  }
}

/** Integers up to ±largest, with both extremes among them, and a design that leaves them as they are. */
function fullIntegers([rows, cols]: Shape, largest: number): { x: number[][]; design: Design } {
  const random = new Random(rows);
  const x = range(rows, (k) =>
    range(cols, (j) => ((k + j) % 5 ? Math.round(random.uniform(-largest, largest)) : (-1) ** j * largest)),
  );
  const design = designFor(x);
  design.shift.fill(0);
  design.spread.fill(largest / 4, 0, cols);
  return { x, design };
}

const LARGEST_32 = 0x7effe000;

const floatRungs: [BackendName, Rung, bound: number][] = [
  ['cpu', { precision: 'f32' }, 4e-6],
  ['cpu', { precision: 'f64' }, 2e-14],
  ['webgpu', { precision: 'f32' }, 8e-6],
];

const exactRungs: [BackendName, Rung, largest: number][] = [
  ['cpu', { precision: 'extended', slices: 1 }, 2 ** 30],
  ['cpu', { precision: 'extended', slices: 2 }, 2 ** 42],
  ['cpu', { precision: 'extended', slices: 3 }, 2 ** 42],
  ['webgpu', { precision: 'i32' }, LARGEST_32],
  ['webgpu', { precision: 'i64' }, 2 ** 42],
];

const bases: BasisSpec[] = [
  { kind: 'polynomial', degree: 11 },
  evenGaussians(13),
  {
    kind: 'gaussian',
    centers: [
      [0, 0],
      [0.3, 0.9],
      [1, 0.5],
    ],
    width: 0.2,
  },
  { kind: 'sigmoid', centers: [-0.1, 0.2, 0.5, 0.7, 1.1], width: 0.03 },
];

/** The library's own columns for a polynomial are Tₖ(u) = cos(k·arccos u) on the range of x. */
function basisValues(x: number[][], basis: BasisSpec): number[][] {
  if (basis.kind !== 'polynomial') return exactDesign(x, basis).map((row) => row.map(toNumber));
  const [least, greatest] = [Math.min(...x.flat()), Math.max(...x.flat())];
  const angle = (value: number) => Math.acos((2 * (value - least)) / (greatest - least) - 1);
  return x.map(([value]) => range(basis.degree, (k) => Math.cos((k + 1) * angle(value))));
}

function expectNear(found: Float64Array, expected: number[], bound: number, label: string): void {
  const scale = Math.max(...expected.map(Math.abs)) || 1;
  expect(found.length).to.equal(expected.length);
  expect(
    expected.reduce((worst, value, i) => Math.max(worst, Math.abs(found[i] - value)), 0) / scale,
    label,
  ).to.be.at.most(bound);
}

async function checkProducts(backend: Backend, x: number[][], count: number, bound: number) {
  const design = designFor(x);
  const z = shifted(x, design.shift);
  const w = new Random(count).normalRows(count, design.width);
  const vectors = Float64Array.from(w.flat());
  const scores = z.map((row) => w.map((vector) => row.reduce((sum, value, j) => sum + value * vector[j], 0)));
  const products = w.flatMap((vector, k) =>
    vector.map((_, j) => z.reduce((sum, row, i) => sum + row[j] * scores[i][k], 0)),
  );
  const label = `${x.length} × ${design.width} × ${count}`;

  const output = new Float64Array(x.length * count);
  await backend.multiply(design, vectors, output, new Job({}));
  for (const [k] of w.entries()) {
    const misses = scores.map((row, i) => output[i * count + k] - row[k]);
    const size = (values: number[]) => Math.sqrt(values.reduce((sum, value) => sum + value * value, 0));
    expect(size(misses) / size(scores.map((row) => row[k])), `ZW, ${label}`).to.be.at.most(bound);
  }
  const operator = backend.gramOperator(design, count, true);
  // The second call reads the resident blocks.
  for (const call of [1, 2])
    expectNear((await operator.times(vectors, new Job({}))).products, products, bound, `Zᵀ(ZW) ${call}, ${label}`);
  operator.dispose();
}

/** Rows enough for several blocks, whose last ones outgrow the scale of the first. */
function growingRows(rows: number, cols: number): number[][] {
  const random = new Random(rows);
  return range(rows, (k) => range(cols, () => Math.round(random.normal() * (k < rows - 3 ? 100 : 1e5))));
}

export const kernelCases: Case[] = [
  ...floatRungs.map<Case>(([backend, rung, bound]) => ({
    name: `the ${rung.precision} Gram matches plain sums on odd shapes, with and without weights`,
    backends: [backend],
    async run(context) {
      for (const [index, [rows, cols]] of FLOAT_SHAPES.entries()) {
        const x = new Random(rows).normalRows(rows, cols).map((row) => row.map((value, j) => 5 + value * 3 ** (j % 7)));
        const weights = index % 2 ? randomWeights(rows) : undefined;
        await checkGram(await backendOf(context), designFor(x, undefined, weights), rung, bound, x, weights);
      }
    },
  })),
  ...exactRungs.map<Case>(([backend, rung, largest]) => ({
    name: `the ${rung.precision} Gram${rung.slices ? ` of ${rung.slices} slices` : ''} equals BigInt sums on odd shapes`,
    backends: [backend],
    async run(context) {
      for (const shape of EXACT_SHAPES) {
        const { x, design } = fullIntegers(shape, largest);
        await checkExactGram(await backendOf(context), design, rung, x);
      }
    },
  })),
  {
    name: 'the i8 Gram equals BigInt sums on signed and unsigned bytes',
    async run(context) {
      for (const [index, [rows, cols]] of [...FLOAT_SHAPES.slice(0, -1), [9001, 16]].entries()) {
        const random = new Random(rows);
        const data = new (index % 2 ? Int8Array : Uint8Array)(range(rows * cols, () => random.integer(256)));
        const x = range(rows, (k) => Array.from(data.subarray(k * cols, (k + 1) * cols)));
        await checkExactGram(await backendOf(context), designFor({ data, rows, cols }), { precision: 'i8' }, x);
      }
    },
  },
  {
    name: 'the preconditioned Gram matches plain sums on odd shapes, however poor its preconditioner',
    backends: ['cpu'],
    async run() {
      for (const [index, [rows, cols]] of FLOAT_SHAPES.slice(0, -1).entries()) {
        const x = new Random(rows).normalRows(rows, cols);
        const weights = index % 2 ? randomWeights(rows) : undefined;
        const width = cols + 1;
        const rough = Float64Array.from(range(width * width, (at) => (at % (width + 1) ? 0.5 : 1)));
        await checkGram(
          cpu,
          designFor(x, undefined, weights),
          { precision: 'preconditioned', rough },
          2e-14,
          x,
          weights,
        );
      }
    },
  },
  {
    name: 'a preconditioner that leaves no correct digit ends its pass',
    backends: ['cpu'],
    async run() {
      // It takes the second column for a copy of the first, 1e12 times as large.
      const rough = Float64Array.of(1, 0, 0, 1e12, 1e24, 0, 0, 0, 1);
      const design = designFor(new Random(1).normalRows(301, 2));
      expect(await gramBy(cpu, design, { precision: 'preconditioned', rough })).to.equal(undefined);
    },
  },
  {
    name: 'the exact Gram is the same with the stand-in for dot4I8Packed',
    backends: ['webgpu'],
    async run({ device }) {
      const shared = await gpuContext(device);
      const standIn = (code: string) => (code + dotBytes).replaceAll('dot4I8Packed', 'standIn');
      const kernel: GpuContext['kernel'] = (shader, ...rest) => {
        const replaced = { ...shader, name: `${shader.name} with the stand-in`, code: standIn(shader.code) };
        return shared.kernel(shader.code.includes('dot4I8Packed') ? replaced : shader, ...rest);
      };
      const context = Object.create(shared, { kernel: { value: kernel } });
      const { x, design } = fullIntegers([131, 6], LARGEST_32);
      await checkExactGram(webgpuBackend(context), design, { precision: 'i32' }, x);
    },
  },
  {
    name: 'the exact Grams take weights and several targets',
    async run(context) {
      const rows = new Random(1).normalRows(301, 9);
      const weights = randomWeights(301);
      const design = designFor(
        rows.map((row) => row.slice(0, 6)),
        rows.map((row) => row.slice(6)),
        weights,
      );
      const rungs: [Rung, number][] = context.device
        ? [
            [{ precision: 'i32' }, 2e-9],
            [{ precision: 'i64' }, 1e-14],
          ]
        : [[{ precision: 'extended', slices: 1 }, 1e-14]];
      for (const [rung, bound] of rungs) await checkGram(await backendOf(context), design, rung, bound, rows, weights);
    },
  },
  {
    name: 'totals survive a change of scale between blocks',
    backends: ['webgpu'],
    run: (context) =>
      withBindingsOf(context.device, 2 ** 16, async () => {
        const [backend, x] = [await backendOf(context), growingRows(5001, 7)];
        await checkGram(backend, designFor(x), { precision: 'f32' }, 8e-6, x);
        for (const precision of ['i32', 'i64'] as const) {
          const design = designFor(x);
          design.shift.fill(0);
          await checkExactGram(backend, design, { precision }, x);
        }
        await checkProducts(backend, x, 2, 2e-8);
      }),
  },
  {
    name: "a polynomial's Gram stays within its bound where long runs of equal rows pile their errors up",
    backends: ['cpu'],
    async run() {
      const [random, repeats] = [new Random(4), 2 ** 17];
      for (let degree = 2; degree <= 13; degree++) {
        const basis: BasisSpec = { kind: 'polynomial', degree };
        const [points, targets] = [[0, 1, random.uniform()], range(3, () => random.normal())];
        const [x, y] = [points, targets].map((values) => range(repeats + 2, (k) => values[Math.min(k, 2)]));
        const design = designFor(x, y, undefined, basis);
        design.shift[degree] = 0;
        design.spread.fill(1);
        const { sums, noise } = await gramBy(cpu, design, { precision: 'f64' });
        const values = basisValues(
          points.map((point) => [point]),
          basis,
        );
        const [first, second, rest] = values.map((row, k) => [...row, targets[k], 1]);
        for (let i = 0; i < design.width; i++) {
          for (let j = 0; j <= i; j++) {
            const exact = first[i] * first[j] + second[i] * second[j] + repeats * rest[i] * rest[j];
            const error = Math.abs(sums.hi[i * design.width + j] - exact);
            expect(error, `degree ${degree}, entry ${i}, ${j}`).to.be.at.most(noise.products[i] * noise.products[j]);
          }
        }
      }
    },
  },
  {
    name: "a polynomial's Gram matches its definition at each degree, with and without weights",
    backends: ['cpu'],
    async run() {
      const random = new Random(2);
      for (let degree = 2; degree <= 14; degree++) {
        const basis: BasisSpec = { kind: 'polynomial', degree };
        const x = range([255, 256, 257, 4099][degree % 4], () => [random.uniform()]);
        const y = x.map(() => random.normal());
        const rows = basisValues(x, basis).map((row, k) => [...row, y[k]]);
        for (const weights of [undefined, x.map(() => random.uniform(0.1, 9))])
          await checkGram(cpu, designFor(x, y, weights, basis), { precision: 'f64' }, 2e-13, rows, weights);
      }
    },
  },
  {
    name: "an f32 Gram with an anchor is that of the targets' residuals, with or without shifts and weights",
    async run(context) {
      const random = new Random(3);
      for (const [rows, cols] of FLOAT_SHAPES.slice(1, context.device ? 4 : -1)) {
        const [x, anchor] = [random.normalRows(rows, cols), random.normalRows(2, cols)];
        const residuals = random.normalRows(rows, 2);
        const fitted = (row: number[], target: number) => row.reduce((sum, v, j) => sum + v * anchor[target][j], 0);
        const y = x.map((row, k) => residuals[k].map((residual, target) => residual + fitted(row, target)));
        const z = x.map((row, k) => [...row, ...residuals[k]]);
        for (const variant of ['shifted', 'unshifted', 'weighted']) {
          const weights = variant === 'weighted' ? x.map(() => random.uniform(0.1, 9)) : undefined;
          const design = { ...designFor(x, y, weights), anchor: Float64Array.from(anchor.flat()) };
          design.shift.fill(0, variant === 'unshifted' ? 0 : cols);
          await checkGram(
            await backendOf(context),
            design,
            { precision: 'f32' },
            context.device ? 8e-6 : 4e-6,
            z,
            weights,
          );
        }
      }
    },
  },
  ...bases.map<Case>((basis) => ({
    name: `the Gram of a ${basis.kind} basis${basis.kind === 'gaussian' ? ` of ${basis.centers[0].length} inputs` : ''} matches its definition`,
    async run(context) {
      const random = new Random(1);
      const x = range(263, () =>
        range(basis.kind === 'gaussian' ? basis.centers[0].length : 1, () => random.uniform()),
      );
      const y = x.map(() => random.normal());
      const rows = basisValues(x, basis).map((row, k) => [...row, y[k]]);
      const rungs: [Rung, number][] = context.device
        ? [
            [{ precision: 'f32' }, 8e-6],
            [{ precision: 'i32' }, 2e-9],
            [{ precision: 'i64' }, 1e-12],
          ]
        : [
            [{ precision: 'f64' }, 1e-13],
            [{ precision: 'extended', slices: 2 }, 1e-13],
          ];
      for (const weights of [undefined, randomWeights(263)]) {
        for (const [rung, bound] of rungs)
          await checkGram(await backendOf(context), designFor(x, y, weights, basis), rung, bound, rows, weights);
      }
    },
  })),
  {
    name: 'ZW and Zᵀ(ZW) match plain sums on odd shapes',
    async run(context) {
      const backend = await backendOf(context);
      for (const [rows, cols, count] of PRODUCT_SHAPES) {
        const x = new Random(cols).normalRows(rows, cols);
        await checkProducts(backend, x, count, context.device ? 1e-8 : 1e-13);
        if (backend.finer) await checkProducts(backend.finer, x.slice(0, 133), count, 1e-14);
      }
    },
  },
  {
    name: 'the rough f32 form of Zᵀ(ZW) matches plain sums on odd shapes',
    backends: ['cpu'],
    async run() {
      const rough = { ...cpu, gramOperator: (design: Design) => cpuGramOperator(design, 'f32') };
      for (const [rows, cols, count] of PRODUCT_SHAPES)
        await checkProducts(rough, new Random(cols).normalRows(rows, cols), count, 2e-6);
    },
  },
  ...topic('threads', threadCases),
];
