// Decides which rows of a block count, and gives each its record: the root of its weight, and then its targets.
import anchor from '../../../shaders/anchor.wgsl';
import checkRows from '../../../shaders/check-rows.wgsl';
import linkRows from '../../../shaders/link.wgsl';
import weighRows from '../../../shaders/weigh-rows.wgsl';
import { inStretches, STEP_WORK } from '../../base/steps.js';
import type { Job } from '../../job/job.js';
import type { Dataset } from '../../rows/dataset.js';
import { Stager } from '../../rows/stager.js';
import { withWorkspace } from '../../simd/workspace.js';
import type { Design } from '../design.js';
import { LINKS } from '../link.js';
import { encodeColumns } from './columns.js';
import { runs, threads, VALUE_WORK, WIDE_WORK } from './grid.js';
import type { DeviceInputs, InputBlock } from './inputs.js';
import type { Bytes, GpuSession, Storage } from './session.js';
import type { Kernel } from './shader.js';

/** The flaws of shaders/lib/cells.wgsl. */
const [NOT_A_NUMBER, INFINITE] = [1, 2];
export const RECORD_BYTES = 16;

function refusedFlaws({ missing }: Dataset): number {
  if (missing === 'ignore') return 0;
  return missing === 'drop' ? INFINITE : INFINITE | NOT_A_NUMBER;
}

/** The host reads on from the first row that the device refused, so that both backends raise the same error. */
export function nameFlaw(data: Dataset, firstRow: number, job: Job): void | Promise<void> {
  const check = (start: number, end: number) =>
    withWorkspace((space) => {
      const stager = new Stager(space, data, 1);
      stager.confine(firstRow + start, firstRow + end);
      stager.read(end - start, () => {});
    });
  return job.run(inStretches(data.rows - firstRow, check, Math.ceil(STEP_WORK / (data.x.cols + 1))));
}

export class RowStage {
  readonly records: GPUBuffer;
  readonly recordWidth: number;
  /** The rows left out, and the complement of the first that was refused. */
  readonly findings: Bytes;
  private readonly flaws: GPUBuffer;
  private readonly columns: Record<'x' | 'others', GPUBuffer>;
  private readonly parameters: Record<string, number>;
  private readonly coefficients?: GPUBuffer;
  /** For each row. */
  private readonly stepThreads: number;
  /** For each of those. */
  private readonly stepWork: number;

  private constructor(
    private readonly session: GpuSession,
    { data, features, targets, anchor, link }: Design,
    inputs: DeviceInputs,
    private readonly kernels: { check: Kernel; weigh: Kernel; step?: Kernel },
  ) {
    const [x, weights] = [inputs.columnsOf('x'), inputs.columnsOf('weights')];
    this.recordWidth = 1 + targets;
    this.records = session.buffer(inputs.blockRows * this.recordWidth * RECORD_BYTES);
    this.flaws = session.buffer(inputs.blockRows * 4);
    this.findings = session.zeros(8);
    const [a = 0, b = 0, c = 1] = link?.parameters ?? [];
    const ofLink = anchor && link && Float64Array.from([...anchor, ...link.center, link.level, a, b, 1 / c]);
    this.coefficients = anchor && session.bufferWith(ofLink ?? anchor);
    this.stepThreads = link ? 1 : targets;
    this.stepWork = 2 * features * VALUE_WORK + (link ? 10 * WIDE_WORK : 0);
    this.columns = {
      x: session.bufferWith(encodeColumns(x)),
      others: session.bufferWith(encodeColumns([...inputs.columnsOf('y'), ...weights])),
    };
    this.parameters = {
      ...{ width: x.length, features, targets, refused: refusedFlaws(data) },
      given: data.y?.cols ?? 0,
      kind: link ? LINKS.indexOf(link.kind) : 0,
      hasWeights: weights.length,
      weighted: data.weights ? 1 : 0,
      weightExponent: Math.round(Math.log2(data.weightScale)),
    };
  }

  static async open(session: GpuSession, design: Design, inputs: DeviceInputs): Promise<RowStage> {
    const [check, weigh, step] = await Promise.all([
      session.kernel(checkRows),
      session.kernel(weighRows),
      design.anchor && session.kernel(design.link ? linkRows : anchor),
    ]);
    return new RowStage(session, design, inputs, { check, weigh, step });
  }

  weigh(block: InputBlock): void {
    const { session, kernels, flaws, records, columns } = this;
    const { rows, first } = block;
    const parameters = { ...block.parameters, ...this.parameters, first };
    const storage = { ...block.storage, flaws, records, findings: this.findings.buffer };
    session.clear({ buffer: flaws, size: rows * 4 });
    session.dispatch(kernels.check, runs(rows, this.parameters.width), parameters, { ...storage, columns: columns.x });
    const grid = threads(rows, this.recordWidth * VALUE_WORK + this.parameters.weighted * WIDE_WORK);
    session.dispatch(kernels.weigh, grid, parameters, { ...storage, columns: columns.others });
  }

  /** The step that takes each row's φ·w and changes its record. `features` binds shaders/lib/features.wgsl. */
  step({ rows, parameters }: InputBlock, features: Storage): void {
    const { session, kernels, coefficients } = this;
    if (!kernels.step || !coefficients) return;
    const grid = threads(rows * this.stepThreads, this.stepWork);
    session.dispatch(kernels.step, grid, { ...parameters, ...this.parameters }, { ...features, coefficients });
  }
}
