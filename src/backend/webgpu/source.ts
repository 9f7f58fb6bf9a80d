// How rows reach the kernels: as blocks of Z in fixed point, which the device makes from the caller's own bytes.
//
//   segments ─► check, weigh ─► basis ─► anchor or link ─► measure, write ─► block
//
// The host learns what the rows held only from the readback that ends the pass.
import type { Job } from '../../job/job.js';
import { mayDropRows } from '../../rows/dataset.js';
import { type Design, evaluationError, isWeighted } from '../design.js';
import { anchorError, fixedPointError } from '../rounding.js';
import { BasisStage, DeviceBasis, OutOfReach } from './basis-stage.js';
import type { CallRows } from './call-rows.js';
import { encodeColumns, type ShaderColumn } from './columns.js';
import { type ColumnSizes, FixedPointWriter, quadsFor, type Words } from './fixed-point.js';
import { evaluatedLayouts, evaluatedSection } from './host-basis.js';
import { DeviceInputs, type InputBlock, layoutsOf, type Span } from './inputs.js';
import { nameFlaw, RECORD_BYTES, RowStage } from './row-stage.js';
import { type Bytes, type GpuSession, GpuUnsuitable, type Storage } from './session.js';
import { KEPT_BYTES } from './store.js';

/** Past this, a column's squares may not fit in float64. */
const LARGEST_PEAK = 1e139;

export interface Block extends Span {
  /** Row-major integers. */
  readonly z: GPUBuffer;
  /** What fixes the unit of each column. Bytes have none. */
  readonly peaks?: GPUBufferBinding;
}

export interface Statistics extends ColumnSizes {
  /** The rows that count. */
  readonly count: number;
  /** A bound on the norm of each column's error, apart from its random rounding, in the units of Z. */
  readonly valueError: Float64Array;
}

export interface BlockSource {
  /** Vectors of 16 bytes in a row. */
  readonly stride: number;
  readonly blockRows: number;
  readonly shift: Float64Array;
  /** The caller records its work on each block before it asks for the next. */
  blocks(job: Job): AsyncIterable<Block>;
  /** Ends a pass with its one readback, which also hands `use` the pass's results. */
  finish(results: Bytes, use: (data: ArrayBuffer) => unknown, job: Job): Promise<Statistics>;
}

export interface BlockShape {
  readonly words: Words;
  /** A limit on a block's rows, beyond the source's own. */
  readonly mostRows?: number;
  /** Whether blocks should stay on the device for further passes, if there is room. */
  readonly keep?: boolean;
}

function evaluateOnHost(call: CallRows, design: Design) {
  const evaluated = { program: design.program, section: evaluatedSection(design) };
  call.evaluated.set(design.data, evaluated);
  return evaluated;
}

/** Runs a pass, and again with the basis evaluated by the host if x proves to be out of the shaders' reach. */
export function runPass<Result>(call: CallRows, design: Design, pass: () => Promise<Result>): Promise<Result> {
  const again = (error: unknown) => {
    if (!(error instanceof OutOfReach)) throw error;
    evaluateOnHost(call, design);
    return pass();
  };
  return call.keptFor(() => pass().catch(again));
}

/** The basis that the device evaluates, and its inputs. If the host has to evaluate the design's, that is the identity. */
function basisAndLayouts(session: GpuSession, call: CallRows, design: Design) {
  const known = call.evaluated.get(design.data);
  const evaluated = known?.program === design.program ? known : undefined;
  const basis = !evaluated && DeviceBasis.of(design);
  if (basis) return { basis, layouts: layoutsOf(session, call, design.data), onHost: false };
  const layouts = evaluatedLayouts(design, (evaluated ?? evaluateOnHost(call, design)).section);
  return { basis: DeviceBasis.of({ ...design, program: undefined }) as DeviceBasis, layouts, onHost: true };
}

interface Stages {
  readonly inputs: DeviceInputs;
  readonly basis: DeviceBasis;
  readonly onHost: boolean;
  readonly rows: RowStage;
  readonly functions?: BasisStage;
  readonly writer: FixedPointWriter;
  /** One for each block, or one for them all. */
  readonly buffers: GPUBuffer[];
}

export class FixedPointSource implements BlockSource {
  readonly stride: number;
  readonly blockRows: number;
  readonly shift: Float64Array;
  /** Binds shaders/lib/features.wgsl, but for x. */
  readonly features: Storage;
  private readonly made: Block[] = [];
  private statistics?: Statistics;

  private constructor(
    private readonly session: GpuSession,
    private readonly design: Design,
    words: Words,
    private readonly stages: Stages,
  ) {
    const { inputs, basis, rows, functions } = stages;
    this.stride = quadsFor(design.width * words);
    this.blockRows = inputs.blockRows;
    this.shift = design.shift;
    const target = (_: unknown, at: number): ShaderColumn => ({
      kind: 'target',
      offset: 1 + at,
      stride: rows.recordWidth,
    });
    const columns = basis
      .columns(inputs.columnsOf('x'))
      .concat(Array.from({ length: design.targets }, target), { kind: 'constant' });
    this.features = {
      columns: session.bufferWith(encodeColumns(columns, design.shift)),
      order: inputs.orderBuffer,
      functions: functions?.functions ?? inputs.orderBuffer,
      records: rows.records,
    };
  }

  static async open(session: GpuSession, call: CallRows, design: Design, shape: BlockShape): Promise<FixedPointSource> {
    const { data, width, targets } = design;
    const { words, mostRows = data.rows, keep } = shape;
    const { basis, layouts, onHost } = basisAndLayouts(session, call, design);
    const rowBytes = 16 * quadsFor(width * words);
    const widest = Math.max(rowBytes, RECORD_BYTES * (1 + targets), 8 * basis.count, 8 * basis.axes.length);
    const limit = Math.min(mostRows, session.blockBytes / widest);
    const inputs = await DeviceInputs.open(session, call, layouts, data.rows, limit);
    const blocks = inputs.spans.length;
    const [rows, functions, writer] = await Promise.all([
      RowStage.open(session, design, inputs),
      basis.count > 0 ? BasisStage.open(session, basis, inputs) : undefined,
      FixedPointWriter.open(session, width, words, blocks),
    ]);
    const bytes = inputs.blockRows * rowBytes;
    const buffers = await session.buffersIfRoom(keep && blocks * bytes <= KEPT_BYTES ? blocks : 1, bytes);
    return new FixedPointSource(session, design, words, { inputs, basis, onHost, rows, functions, writer, buffers });
  }

  /** Whether a further pass will find every block on the device. */
  get keepsBlocks(): boolean {
    return this.stages.buffers.length === this.stages.inputs.spans.length;
  }

  async *blocks(job: Job): AsyncGenerator<Block> {
    const { made } = this;
    if (this.statistics) return yield* made;
    for await (const input of this.stages.inputs.blocks(job)) {
      made.push(this.record(input));
      yield made[input.index];
    }
  }

  async finish(results: Bytes, use: (data: ArrayBuffer) => unknown, job: Job): Promise<Statistics> {
    const { session, statistics } = this;
    const { rows, functions, writer } = this.stages;
    const own = statistics ? [] : [rows.findings, ...writer.sizes, ...(functions ? [functions.farthest] : [])];
    let words = new Uint32Array(0);
    await session.readAll([results, ...own], (data) => {
      words = new Uint32Array(data.slice(results.size));
      return use(data);
    });
    this.statistics ??= await this.interpret(words, job);
    return this.statistics;
  }

  private record(input: InputBlock): Block {
    const { rows, functions, writer, buffers } = this.stages;
    const { width } = this.design;
    const { records, recordWidth } = rows;
    const z = buffers[input.index % buffers.length];
    const features = { ...this.features, x: input.storage.x };
    rows.weigh(input);
    functions?.record(input, records, recordWidth);
    rows.step(input, features);
    const parameters = {
      ...input.parameters,
      width,
      recordWidth,
      weighted: Number(isWeighted(this.design)),
      seed: input.first,
    };
    return { ...input, z, peaks: writer.record(input.index, parameters, { ...features, z }) };
  }

  private async interpret(words: Uint32Array, job: Job): Promise<Statistics> {
    const { design } = this;
    const { basis, onHost, writer } = this.stages;
    const [dropped, refused] = words;
    if (refused && onHost) throw new GpuUnsuitable('the basis functions are not finite');
    if (refused) await nameFlaw(design.data, ~refused >>> 0, job);
    if (dropped > 0 && !mayDropRows(design.data)) throw new GpuUnsuitable('the rows changed during the call');
    const count = design.data.rows - dropped;
    const sizes = writer.decode(words.subarray(2));
    const { peak, unit, energy } = sizes;
    const norms = energy.map((squares, j) => Math.sqrt(squares) * unit[j]);
    const rootWeight = norms[design.width - 1];
    const squares = norms.map((norm) => norm * norm);
    const valueError = onHost ? evaluationError(design, squares, false) : new Float64Array(design.width);
    if (design.program && !onHost) {
      const rms = norms.map((norm, j) => (norm / rootWeight || 0) + Math.abs(design.shift[j]));
      valueError.set(basis.errors(words.subarray(-basis.axes.length), rms).map((error) => error * rootWeight));
    }
    if (peak.some((size) => size > LARGEST_PEAK)) throw new GpuUnsuitable('the values are too large for fixed point');
    const inherited = anchorError(design, norms, valueError);
    for (let j = 0; j < design.width; j++)
      valueError[j] += inherited[j] + fixedPointError(design, norms[j], unit[j], count);
    return { ...sizes, count, valueError };
  }
}
