import type { GpuContext } from '../backend/webgpu/context.js';
import { gpuContext, hasHardwareAdapter } from '../backend/webgpu/device.js';
import { type GpuSession, GpuUnsuitable } from '../backend/webgpu/session.js';
import { bytesIn, KEPT_BYTES, Store } from '../backend/webgpu/store.js';
import { passTrial, type Trial } from '../backend/webgpu/trust.js';
import { inSession } from '../backend/webgpu/webgpu.js';
import { GramianError } from '../base/errors.js';
import { ready } from '../base/steps.js';
import { Job } from '../job/job.js';
import { type JobOptions, jobRules } from '../job/options.js';
import { asGiven } from '../rows/as-given.js';
import { type Columns, columnOf, toColumns } from '../rows/columns.js';
import { lazyLayout, placesIn, type Section, typedSection } from '../rows/layout.js';
import type { Resident, RowsInput, TableInput, VectorInput } from '../rows/matrix.js';
import { RESIDENT, type ResidentAccess } from '../rows/on-device.js';
import { aNumber, checkOptions, invalidOption, type Rules } from '../rows/options.js';
import { columnRules } from '../rows/selection.js';
import { type Table, toTable } from '../rows/table.js';
import { BufferRows, type GpuMatrix, isGpuMatrix } from './gpu-matrix.js';
import { measureColumns } from './ranges.js';
import { type ColumnSnapshot, snapshotOfColumn, snapshotOfTable } from './snapshot.js';

/** With no upload to overlap, fewer and larger blocks cost each pass less. */
const SEGMENT_BYTES = 128 << 20;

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
    held?.store?.dispose(false);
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

/** A store that lasts, with all of the sections in it. Their rows come from the host, or from the caller's buffer. */
function filled(context: GpuContext, sections: Section[], job: Job, source?: BufferRows): Promise<Store> {
  const store = new Store(context, sections, SEGMENT_BYTES);
  const fill = async (session: GpuSession) => {
    await store.allocate(session, Number.POSITIVE_INFINITY);
    if (!store.whole) throw new GramianError('GPU_ERROR', 'WebGPU failed: the device has no room for these rows.');
    const segments: GPUBuffer[] = [];
    for (let first = 0; first < store.rows; first += store.segmentRows) {
      const rows = store.rowsIn(segments.length);
      const copy = source && (async (to: GPUBuffer) => source.copy(session, first, rows, to));
      segments.push(await store.segment(session, segments.length, job, copy));
      job.reportRows(first + rows, store.rows);
    }
    const facts = await measureColumns(session, store, segments);
    for (let index = 0, end = 0; index < sections.length; end += sections[index++].cols)
      sections[index].resident = { store, facts: facts.slice(end, end + sections[index].cols) };
    await source?.sample(session, store, segments);
    return store;
  };
  return inSession(context, fill, job.signal).catch((error: unknown) => {
    store.dispose(false);
    throw error;
  });
}

/** The same, once the device has shown that it can find the ranges of columns, on which bases are placed. */
async function filledIfFit(context: GpuContext, sections: Section[], job: Job, source?: BufferRows): Promise<Store> {
  const trial: Trial = async (own) => {
    const section = typedSection(Float64Array.of(0.1, 7, -1e-9, Number.NaN, 0.1 + 1e-12, -3), 2);
    const store = await filled(context, [section], own);
    const found = section.resident?.facts.flatMap(({ range, finite }) => [...range, finite]);
    store.dispose(false);
    return String(found) === String([-1e-9, 0.1 + 1e-12, true, -3, 7, false]) ? undefined : 'gets its ranges wrong';
  };
  await passTrial(context, ['ranges'], trial, job);
  return filled(context, sections, job, source);
}

/** Undefined if the rows should stay on the host. */
async function storeFor(sections: Section[], options: UploadOptions, job: Job): Promise<Store | undefined> {
  const { backend = 'auto', maxBytes = KEPT_BYTES } = options;
  const bytes = bytesIn(sections);
  if (backend === 'cpu' || (backend === 'auto' && !options.device && !(await hasHardwareAdapter()))) return undefined;
  try {
    const context = await gpuContext(options.device as GPUDevice | undefined);
    return bytes > 0 && bytes <= maxBytes ? await filledIfFit(context, sections, job) : undefined;
  } catch (error) {
    const code = error instanceof GramianError && error.code;
    const noDevice = backend === 'auto' && (code === 'NO_WEBGPU' || code === 'DEVICE_LOST');
    if (error instanceof GpuUnsuitable || code === 'GPU_ERROR' || noDevice) return undefined;
    throw error;
  }
}

/** Makes the table of a resident matrix, with the one layout that all its calls share. */
function tableMaker(section: Section, flat: boolean, plain: (name: string) => Table): ResidentAccess['table'] {
  const layout = lazyLayout(() => placesIn(section));
  return (name) => ({ ...plain(name), flat, layout });
}

function sectionOf({ numbers, cols = 1, codes }: ColumnSnapshot): Section | undefined {
  const codeOf = (level: string) => (codes ? (codes.get(level) ?? Number.NaN) : Number(level || Number.NaN));
  return numbers && { ...typedSection(numbers, cols), codeOf };
}

async function uploadTable(source: Columns, options: UploadOptions, job: Job): Promise<Resident> {
  const { rows } = source;
  const names = [...(options.columns ?? (await job.run(source.names())))];
  const snapshots: ColumnSnapshot[] = [];
  for (const name of names) snapshots.push(await job.run(snapshotOfColumn(columnOf(source, name, 'columns'), rows)));
  const sections = snapshots.map(sectionOf);
  const store = await storeFor(
    sections.filter((section) => section !== undefined),
    options,
    job,
  );
  const byName = new Map(
    snapshots.map(({ column, converted }, j) => {
      const section = sections[j];
      return [names[j], store && section ? { ...column, resident: { section, converted } } : column];
    }),
  );
  const columns: Columns = { rows, names: () => ready(names), get: (name) => byName.get(name) };
  return residentOf('table', rows, names.length, { store, access: { columns } });
}

async function uploadMatrix(source: Table, options: UploadOptions, job: Job): Promise<Resident> {
  const { rows, cols, flat } = source;
  const data = await job.run(snapshotOfTable(source));
  const section = typedSection(data, cols);
  const store = await storeFor([section], options, job);
  const table = tableMaker(section, flat, (name) => toTable(name, { data, rows, cols }));
  return residentOf(flat ? 'vector' : 'matrix', rows, cols, { store, access: { table } });
}

async function uploadBuffer(matrix: GpuMatrix, options: UploadOptions, job: Job): Promise<Resident> {
  const host = new BufferRows(matrix);
  const { section } = host;
  if (!options.device) throw invalidOption('upload', 'device', 'the GPUDevice that made the buffer', undefined);
  if (matrix.rows === 0) throw new GramianError('NO_ROWS', 'The buffer has no rows.');
  const context = await gpuContext(options.device as GPUDevice);
  const store = await filledIfFit(context, [section], job, host);
  const flat = matrix.cols === undefined;
  const access = { table: tableMaker(section, flat, (name) => host.table(name)) };
  return residentOf(flat ? 'vector' : 'matrix', matrix.rows, section.cols, {
    store,
    access,
    download: () => host.download(),
  });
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
