// Predictions and scores that stay on the GPU, for a renderer.

import finishScores from '../../shaders/finish-scores.wgsl';
import {
  evaluateMap,
  type LinearMap,
  mapErrors,
  type PredictOptions,
  predictRules,
  readMapInputs,
} from '../apply/linear-map.js';
import { type Design, plainDesign } from '../backend/design.js';
import { gpuContext } from '../backend/webgpu/device.js';
import { EnergyMeter } from '../backend/webgpu/energy.js';
import { GpuProducts } from '../backend/webgpu/products.js';
import { type GpuSession, GpuUnsuitable, linearGroups } from '../backend/webgpu/session.js';
import { inPass, inSession } from '../backend/webgpu/webgpu.js';
import { GramianError } from '../base/errors.js';
import { finish } from '../base/steps.js';
import { Job } from '../job/job.js';
import { forwardMap, type PcaModel } from '../pca/model.js';
import { Route, shortfall } from '../routing/route.js';
import { asGiven } from '../rows/as-given.js';
import { toDataset } from '../rows/dataset.js';
import type { MatrixInput, TableInput } from '../rows/matrix.js';
import { spreadOver } from '../rows/new-rows.js';
import { deviceOf } from '../rows/on-device.js';
import { aNumber, checkOptions, invalidOption } from '../rows/options.js';
import type { Workspace } from '../simd/workspace.js';
import { checkBuffer, type DeviceBuffer } from './gpu-matrix.js';

export interface ApplyIntoOptions extends Omit<PredictOptions, 'backend'> {
  /** Where the values start in the buffer, in bytes. */
  offset?: number;
}

interface Target {
  readonly buffer: GPUBuffer;
  readonly offset: number;
}

const { backend: _, ...otherRules } = predictRules;
const rules = { ...otherRules, offset: aNumber('a multiple of 4', (value) => value >= 0 && value % 4 === 0) };

/** Returns the error that it leaves. */
async function writeOnGpu(
  session: GpuSession,
  space: Workspace,
  map: LinearMap,
  design: Design,
  target: Target,
  job: Job,
): Promise<number> {
  const columns = map.offset.length;
  const products = new GpuProducts(session, space, design, columns, false);
  const [kernel, meter] = await Promise.all([session.kernel(finishScores), EnergyMeter.open(session, columns)]);
  const [lines, outputs] = [session.buffer(columns * 8), session.buffer(products.blockRows * columns * 4)];
  const squares = new Float64Array(columns);
  let current: Float64Array | undefined;
  const measure = async () => {
    const { energy } = await meter.read();
    for (const [k, norm] of current?.entries() ?? []) squares[k] += energy[k] * norm * norm;
  };
  const pass = await products.eachScores(map.vectors.hi, job, async ({ scores, stride, norms, rows, first }) => {
    if (norms !== current) {
      if (current) await measure();
      const inRange = (norm: number, k: number) =>
        norm === 0 || (norm > 1e-36 && norm < 1e28 && Math.abs(map.offset[k]) < 1e37);
      if (!norms.every(inRange)) throw new GpuUnsuitable('the values are near the limits of float32');
      const pairs = Float32Array.from([...norms].flatMap((norm, k) => [norm, map.offset[k]]));
      session.scoped(() => session.write(lines, 0, pairs));
      current = norms;
    }
    session.scoped(() => {
      meter.add(scores, rows, stride, true);
      session.dispatch(kernel, linearGroups(rows * columns), { rows, columns, stride }, { scores, lines, outputs });
      session.copy(outputs, 0, target.buffer, target.offset + first * columns * 4, rows * columns * 4);
      session.submit();
    });
  });
  await measure();
  return finish(
    mapErrors(
      map,
      pass,
      squares.map((sum) => Math.sqrt(sum / pass.count)),
    ),
  ).strict;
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
  const target = { buffer: checkBuffer({ buffer: into, rows: total, cols, offset }, 'COPY_DST'), offset };
  if (total === 0) return;
  const context = await gpuContext(device as GPUDevice);
  const design = plainDesign(finish(toDataset({ x }, 'refuse')), map.basis);
  design.shift.set(map.shift);
  design.spread.set(map.spread);
  const route = new Route(context, true);

  const error = await route.run(async () => {
    if (!route.onGpu) return undefined;
    if (places) throw new GpuUnsuitable('the shader leaves no places for rows that get NaN');
    const found = await inPass(context, (session, space) => writeOnGpu(session, space, map, design, target, job));
    route.passes++;
    if (found <= job.tolerance) return found;
    throw shortfall('f32', found, job.tolerance);
  });
  if (error !== undefined) return options.onDiagnostics?.(route.diagnostics('f32', error));
  const exact = new Float64Array(total * cols);
  const found = exact.subarray(0, x.rows * cols);
  const result = x.rows > 0 ? await evaluateMap(caller, map, design, route, job, found) : undefined;
  await job.run(spreadOver(rows, exact, cols));
  const values = new Float32Array(exact);
  if (values.includes(Number.POSITIVE_INFINITY) || values.includes(Number.NEGATIVE_INFINITY))
    throw new GramianError('OUT_OF_RANGE', `${caller} has a value too large for float32.`);
  await inSession(context, (session) => {
    session.scoped(() => session.write(target.buffer, offset, values));
    return session.check();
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
  return asGiven([x, options], ([rows, own]) => applyInto('predictInto', model.predictor, rows, buffer, own));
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
