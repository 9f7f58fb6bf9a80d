// Predictions and scores that stay on the GPU, for a renderer.

import {
  evaluateMap,
  type LinearMap,
  mapErrors,
  type PredictOptions,
  predictRules,
  readMapInputs,
} from '../apply/linear-map.js';
import { type Design, plainDesign } from '../backend/design.js';
import { CallRows } from '../backend/webgpu/call-rows.js';
import type { GpuContext } from '../backend/webgpu/context.js';
import { gpuContext } from '../backend/webgpu/device.js';
import { precisionOf, type Words } from '../backend/webgpu/fixed-point.js';
import { readyForProducts } from '../backend/webgpu/probe.js';
import { GpuProducts, type ScoreTarget } from '../backend/webgpu/products.js';
import { type GpuSession, GpuUnsuitable } from '../backend/webgpu/session.js';
import { runPass } from '../backend/webgpu/source.js';
import { inSession } from '../backend/webgpu/webgpu.js';
import { GramianError } from '../base/errors.js';
import { finish } from '../base/steps.js';
import { Job } from '../job/job.js';
import { rowOf, sumOfProducts } from '../linalg/dense.js';
import { forwardMap, type PcaModel } from '../pca/model.js';
import { Route, shortfall } from '../routing/route.js';
import { asGiven } from '../rows/as-given.js';
import { toDataset } from '../rows/dataset.js';
import type { MatrixInput, TableInput } from '../rows/matrix.js';
import { spreadOver } from '../rows/new-rows.js';
import { deviceOf } from '../rows/on-device.js';
import { aNumber, checkOptions, invalidOption } from '../rows/options.js';
import { checkBuffer, type DeviceBuffer } from './gpu-matrix.js';

export interface ApplyIntoOptions extends Omit<PredictOptions, 'backend'> {
  /** Where the values start in the buffer, in bytes. */
  offset?: number;
}

const LARGEST_FLOAT32 = 3.4e38;

const { backend: _, ...otherRules } = predictRules;
const rules = { ...otherRules, offset: aNumber('a multiple of 4', (value) => value >= 0 && value % 4 === 0) };

/** Tries 32-bit products, and then 64-bit ones. Returns the error that they leave. */
async function writeOnGpu(context: GpuContext, map: LinearMap, design: Design, target: ScoreTarget, job: Job) {
  const call = new CallRows();
  const { hi: vectors } = map.vectors;
  const attempt = async (words: Words) => {
    await readyForProducts(context, precisionOf(words), design, map.offset.length, job);
    const write = async (session: GpuSession) => {
      const products = await GpuProducts.open(session, call, design, { vectors: map.offset.length, words });
      return products.multiplyInto(vectors, target, job);
    };
    const pass = await runPass(call, design, () => inSession(context, write, job.signal));
    const largest = (by: number, k: number) => Math.abs(by) + sumOfProducts(rowOf(vectors, k, design.width), pass.peak);
    if (map.offset.some((by, k) => !(largest(by, k) < LARGEST_FLOAT32)))
      throw new GpuUnsuitable('the values are near the limits of float32');
    const { strict } = await job.run(mapErrors(map, pass));
    return { precision: precisionOf(words), error: strict, passes: words } as const;
  };
  return call.keptFor(async () => {
    const first = await attempt(1);
    return first.error <= job.tolerance ? first : attempt(2);
  });
}

async function applyInto(
  caller: string,
  map: LinearMap,
  input: unknown,
  into: DeviceBuffer,
  options: ApplyIntoOptions,
): Promise<void> {
  checkOptions(caller, options, rules);
  const job = new Job(options);
  const rows = await job.run(readMapInputs(caller, map, input, options));
  const { x, total, places } = rows;
  const { offset = 0, device = deviceOf(x) } = options;
  if (!device) throw invalidOption(caller, 'device', 'the GPUDevice that made the buffer', undefined);
  const cols = map.offset.length;
  const target = {
    buffer: checkBuffer({ buffer: into, rows: total, cols, offset }, 'COPY_DST'),
    byteOffset: offset,
    offsets: map.offset,
  };
  if (total === 0) return;
  const context = await gpuContext(device as GPUDevice);
  const design = plainDesign(finish(toDataset({ x }, 'refuse')), map.basis);
  design.shift.set(map.shift);
  design.spread.set(map.spread);
  const route = new Route(context, true);

  const found = await route.run(async () => {
    if (!route.onGpu) return undefined;
    if (places) throw new GpuUnsuitable('the shader leaves no places for rows that get NaN');
    const written = await writeOnGpu(context, map, design, target, job);
    route.passes += written.passes;
    if (written.error <= job.tolerance) return written;
    throw shortfall(written.precision, written.error, job.tolerance);
  });
  if (found) return options.onDiagnostics?.(route.diagnostics(found.precision, found.error));
  const exact = new Float64Array(total * cols);
  const known = exact.subarray(0, x.rows * cols);
  const result = x.rows > 0 ? await evaluateMap(caller, map, design, route, job, known) : undefined;
  await job.run(spreadOver(rows, exact, cols));
  const values = new Float32Array(exact);
  if (values.includes(Number.POSITIVE_INFINITY) || values.includes(Number.NEGATIVE_INFINITY))
    throw new GramianError('OUT_OF_RANGE', `${caller} has a value too large for float32.`);
  await inSession(context, async (session) => {
    session.send(target.buffer, values, offset);
    await session.submit();
    await session.check();
  });
  if (result) options.onDiagnostics?.(route.diagnostics(result.precision, result.error));
}

/** Writes a model's predictions into a GPUBuffer as float32, one row for each row of x. */
export function predictInto(
  model: { predictor: LinearMap },
  x: MatrixInput | TableInput,
  buffer: DeviceBuffer,
  options: ApplyIntoOptions = {},
): Promise<void> {
  return asGiven([x, options], ([rows, own]) => {
    if (model?.predictor) return applyInto('predictInto', model.predictor, rows, buffer, own);
    throw new GramianError('UNSUPPORTED', 'predictInto takes a fitted linear model. For a GLM, use its predict.');
  });
}

/** Writes a PCA's scores into a GPUBuffer as float32, one row for each row of x. */
export function transformInto(
  pca: PcaModel,
  x: MatrixInput | TableInput,
  buffer: DeviceBuffer,
  options: ApplyIntoOptions = {},
): Promise<void> {
  return asGiven([x, options], ([rows, own]) => applyInto('transformInto', forwardMap(pca), rows, buffer, own));
}
