// Zᵀ·softmax′(ZW). Two more vectors pick each row's class and the root of its weight out of Z, and the sums over the rows
// are products with Z's constant, so the two products are those of any other pass.
import softmax from '../../../shaders/softmax.wgsl';
import { floats, tabulate } from '../../base/floats.js';
import type { Job } from '../../job/job.js';
import { rowOf } from '../../linalg/dense.js';
import type { SoftmaxSums } from '../backend.js';
import type { Design } from '../design.js';
import type { CallRows } from './call-rows.js';
import type { Words } from './fixed-point.js';
import { threads, WIDE_WORK } from './grid.js';
import { GpuProducts } from './products.js';
import type { GpuSession } from './session.js';

/** For each class's exponential, and about as much again for a row's two divisions and its logarithm. */
const CLASS_WORK = 4 * WIDE_WORK;

export async function gpuSoftmax(
  session: GpuSession,
  call: CallRows,
  design: Design,
  { vectors, classes, words }: { vectors: Float64Array; classes: number; words: Words },
  job: Job,
): Promise<SoftmaxSums> {
  const { width } = design;
  const all = floats(vectors.length + 2 * width);
  all.set(vectors);
  all[all.length - width - 2] = all[all.length - 1] = 1;
  const [inputs, directions] = [all.length / width, Number(vectors.length > classes * width)];
  const outputs = directions ? classes : 2 * classes + 1;
  const [gpu, kernel] = await Promise.all([
    GpuProducts.open(session, call, design, { vectors: Math.max(inputs, outputs), words }),
    session.kernel(softmax),
  ]);
  const terms = session.buffer(gpu.source.blockRows * outputs * 8);
  const record = (scores: GPUBuffer, rows: number) => {
    const parameters = { rows, classes, directions, inputs, outputs };
    session.dispatch(kernel, threads(rows, (classes + 1) * CLASS_WORK), parameters, { scores, terms });
    return terms;
  };
  const { products } = await gpu.gramTimes(all, job, { outputs, record });
  const sumOf = (output: number) => products[(output + 1) * width - 1] ?? 0;
  return {
    products: Array.from({ length: classes }, (_, k) => rowOf(products, k, width)),
    sums: tabulate(classes + 1, (at) => sumOf(at === 0 ? 2 * classes : classes + at - 1)),
  };
}
