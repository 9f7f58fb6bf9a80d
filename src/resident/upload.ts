import type { GpuContext } from '../backend/webgpu/context.js';
import { gpuContext, hasHardwareAdapter } from '../backend/webgpu/device.js';
import { type GpuSession, GpuUnsuitable } from '../backend/webgpu/session.js';
import { inSession } from '../backend/webgpu/webgpu.js';
import { GramianError } from '../base/errors.js';
import { ready } from '../base/steps.js';
import { Job } from '../job/job.js';
import { type JobOptions, jobRules } from '../job/options.js';
import { asGiven } from '../rows/as-given.js';
import { type Columns, columnOf, toColumns } from '../rows/columns.js';
import type { Resident, RowsInput, TableInput, VectorInput } from '../rows/matrix.js';
import { RESIDENT, type ResidentAccess } from '../rows/on-device.js';
import { aNumber, checkOptions, invalidOption, type Rules } from '../rows/options.js';
import { columnRules } from '../rows/selection.js';
import { type Table, toTable } from '../rows/table.js';
import { BufferRows, bufferSection, type GpuMatrix, isGpuMatrix } from './gpu-matrix.js';
import { type ColumnSnapshot, snapshotOfColumn, snapshotOfTable } from './snapshot.js';
import { openResidentSource } from './source.js';
import { factsOf, hostSection, type Section, Store } from './store.js';

export interface UploadOptions extends Pick<JobOptions, 'backend' | 'device' | 'signal' | 'onProgress'> {
  /** The columns of a table to keep. The default is all. */
  columns?: readonly string[];
  /** Rows that take more of the GPU's memory than this stay on the host. The default is 2 GB. */
  maxBytes?: number;
}

/** Adds `using` where the caller's TypeScript knows of it. */
type Disposing = typeof Symbol extends { dispose: infer Key extends symbol } ? Record<Key, () => void> : unknown;

const { backend, device, signal, onProgress } = jobRules;
const rules: Rules<UploadOptions> = {
  ...{ backend, device, signal, onProgress },
  columns: columnRules.features,
  maxBytes: aNumber('a number that is not negative', (value) => value >= 0),
};

interface Held {
  readonly access: ResidentAccess;
  readonly store?: Store;
  readonly download?: () => Promise<void>;
}

function residentOf(form: Resident['form'], rows: number, cols: number, contents: Held): Resident {
  let held: Held | undefined = contents;
  const live = () => {
    if (held) return held;
    throw new GramianError('DISPOSED', 'These resident rows have been disposed. Upload them again.');
  };
  const dispose = () => {
    held?.store?.dispose();
    held = undefined;
  };
  const resident = {
    ...{ form, rows, cols, dispose },
    get location() {
      return held?.store?.device ? 'gpu' : 'host';
    },
    download: async () => live().download?.(),
    get [RESIDENT]() {
      return live().access;
    },
  } as const;
  return Object.assign(resident, {
    [(Symbol as { dispose?: symbol }).dispose ?? Symbol.for('Symbol.dispose')]: dispose,
  });
}

function filled(context: GpuContext, rows: number, sections: Section[], job: Job): Promise<Store> {
  const fill = async (session: GpuSession) => {
    const store = new Store(context, rows, sections);
    await store.fill(session, job);
    for (const buffer of store.segments) session.release(buffer);
    store.openSource = openResidentSource;
    return store;
  };
  return inSession(context, fill, job.signal);
}

/** Undefined if the rows should stay on the host. */
async function storeFor(
  rows: number,
  sections: Section[],
  options: UploadOptions,
  job: Job,
): Promise<Store | undefined> {
  const { backend = 'auto', maxBytes = 2 ** 31 } = options;
  const bytes = rows * sections.reduce((sum, { cols, valueBytes }) => sum + cols * valueBytes, 0);
  if (backend === 'cpu' || (backend === 'auto' && !options.device && !(await hasHardwareAdapter()))) return undefined;
  try {
    const context = await gpuContext(options.device as GPUDevice | undefined);
    return bytes > 0 && bytes <= maxBytes ? await filled(context, rows, sections, job) : undefined;
  } catch (error) {
    const code = error instanceof GramianError && error.code;
    const noDevice = backend === 'auto' && (code === 'NO_WEBGPU' || code === 'DEVICE_LOST');
    if (error instanceof GpuUnsuitable || code === 'GPU_ERROR' || noDevice) return undefined;
    throw error;
  }
}

function onStore(table: Table, flat: boolean, store?: Store): Table {
  return { ...table, flat, onDevice: store?.places.map((_, index) => ({ store, index, firstRow: 0 })) };
}

async function uploadTable(source: Columns, options: UploadOptions, job: Job): Promise<Resident> {
  const { rows } = source;
  const names = [...(options.columns ?? (await job.run(source.names())))];
  const snapshots: ColumnSnapshot[] = [];
  for (const name of names) snapshots.push(await job.run(snapshotOfColumn(columnOf(source, name, 'columns'), rows)));
  const numeric = snapshots.flatMap(({ numbers }, j) => (numbers ? [{ numbers, j }] : []));
  const store = await storeFor(
    rows,
    numeric.map(({ numbers }) => hostSection(numbers, 1)),
    options,
    job,
  );
  const byName = new Map(names.map((name, j) => [name, snapshots[j].column]));
  if (store) {
    numeric.forEach(({ j }, index) => {
      const { column, codes, converted } = snapshots[j];
      store.codes[index] = codes;
      byName.set(names[j], { ...column, onDevice: { store, index, firstRow: 0, converted } });
    });
  }
  const columns: Columns = { rows, names: () => ready(names), get: (name) => byName.get(name) };
  return residentOf('table', rows, names.length, { store, access: { columns } });
}

async function uploadMatrix(source: Table, options: UploadOptions, job: Job): Promise<Resident> {
  const { rows, cols, flat } = source;
  const data = await job.run(snapshotOfTable(source));
  const store = await storeFor(rows, [hostSection(data, cols)], options, job);
  const table = (name: string) => onStore(toTable(name, { data, rows, cols }), flat, store);
  return residentOf(flat ? 'vector' : 'matrix', rows, cols, { store, access: { table } });
}

async function uploadBuffer(matrix: GpuMatrix, options: UploadOptions, job: Job): Promise<Resident> {
  const section = bufferSection(matrix);
  if (!options.device) throw invalidOption('upload', 'device', 'the GPUDevice that made the buffer', undefined);
  if (matrix.rows === 0) throw new GramianError('NO_ROWS', 'The buffer has no rows.');
  const context = await gpuContext(options.device as GPUDevice);
  const store = await filled(context, matrix.rows, [section], job);
  const host = new BufferRows(store);
  const flat = matrix.cols === undefined;
  const access = { table: (name: string) => onStore(host.table(name), flat, store) };
  const held = { store, access, download: () => host.download() };
  const resident = residentOf(flat ? 'vector' : 'matrix', matrix.rows, section.cols, held);
  try {
    await inSession(context, (session) => host.survey(session), job.signal);
    if (store.facts.every(({ finite }) => finite)) return resident;
    await host.download();
    store.facts = await job.run(factsOf(host.values as Float32Array, section.cols));
    return resident;
  } catch (error) {
    resident.dispose();
    throw error;
  }
}

/**
 * Copies rows once, to the GPU if there is one, so that any number of fits and predictions can read them there.
 * Later changes to the input do not reach the copy.
 */
export function upload(
  input: VectorInput | (GpuMatrix & { cols?: undefined }),
  options?: UploadOptions,
): Promise<Resident<'vector'> & Disposing>;
export function upload(input: RowsInput | GpuMatrix, options?: UploadOptions): Promise<Resident<'matrix'> & Disposing>;
export function upload(input: TableInput, options?: UploadOptions): Promise<Resident<'table'> & Disposing>;
export function upload(input: unknown, options: UploadOptions = {}): Promise<unknown> {
  return asGiven([input, options], (given) => uploadAny(...given));
}

async function uploadAny(input: unknown, options: UploadOptions): Promise<unknown> {
  checkOptions('upload', options, rules);
  const job = new Job(options);
  const columns = toColumns(input);
  if (columns) return uploadTable(columns, options, job);
  if (options.columns) throw new GramianError('COLUMN', 'The input has no column names.', { option: 'columns' });
  return isGpuMatrix(input) ? uploadBuffer(input, options, job) : uploadMatrix(toTable('x', input), options, job);
}
