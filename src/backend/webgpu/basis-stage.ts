// Evaluates a built-in basis on a block: shaders/coordinates.wgsl, and then shaders/basis.wgsl.
import basis from '../../../shaders/basis.wgsl';
import coordinates from '../../../shaders/coordinates.wgsl';
import { Wide } from '../../base/wide.js';
import { type Axis, type Factors, type Family, type FixedPointProgram, isFamily, SHAPES } from '../../basis/program.js';
import { knownRanges } from '../../rows/on-device.js';
import { Stager } from '../../rows/stager.js';
import { sampleOf } from '../../rows/subset.js';
import { withWorkspace } from '../../simd/workspace.js';
import type { Design } from '../design.js';
import { REAL_ERROR } from '../rounding.js';
import { encodeColumns, fromPeak, type ShaderColumn } from './columns.js';
import { runs, threads, VALUE_WORK } from './grid.js';
import type { DeviceInputs, InputBlock } from './inputs.js';
import { type Bytes, type GpuSession, GpuUnsuitable, type Storage } from './session.js';
import type { Kernel } from './shader.js';

const FIXED48_UNIT = 2 ** -48;
/** Gives a function the unit of Fixed numbers at the least, so that one which underflows does not pass for a constant. */
const LEAST_PEAK = 2 ** -18;
/** Fixed numbers end at 2¹⁵, and the shader needs room to work in. */
const LARGEST_VALUE = 2 ** 12;
/** The integer instructions in one basis function's value, and in each further input of it. */
const BASIS_WORK = 400;
const INPUT_WORK = 60;

/** Thrown at the end of a pass whose x the shaders could not evaluate the basis at. The host can. */
export class OutOfReach extends GpuUnsuitable {}

const shapeOf = ({ shape }: Family) => SHAPES.indexOf(shape) + 1;

/** A row that counts, or a point among the rows, from which coordinates are measured. */
function typicalRow({ data }: Design): Float64Array {
  const ranges = data.zeroWeights === 0 && knownRanges(data.x);
  if (ranges) return Float64Array.from(ranges, ([least, greatest]) => least / 2 + greatest / 2);
  const row = new Float64Array(data.x.cols);
  withWorkspace((space) => {
    const stager = new Stager(space, sampleOf({ ...data, y: undefined }, 8), 1);
    stager.read(1, () => row.set(space.f64.subarray(stager.x / 8, stager.x / 8 + row.length)));
  });
  return row;
}

/** The `Piece` structs of an axis. */
function piecesOf({ input, origin, rate, period, knots, slopes = [] }: Axis, near: Float64Array): number[][] {
  if (knots) {
    return slopes.map((slope, piece) => {
      const knot = Math.max(piece - 1, 0);
      return [knots[knot], knots[knot], knot + 1 - origin, slope, 0];
    });
  }
  if (!period) return [[0, origin, 0, rate, 0]];
  const { hi, lo } = new Wide(1).divide(period);
  return [[0, near[input], (near[input] % period) / period, hi, lo]];
}

/** A basis as the shaders see it, for one design's rows. */
export class DeviceBasis {
  readonly families: Family[];
  /** Those of the families, and then one for each input that multiplies a function, so that its peak is found. */
  readonly axes: Axis[];
  private readonly multipliers: number[];
  readonly count: number;
  /** The instructions for a row. */
  readonly work: number;

  private constructor(
    readonly parts: FixedPointProgram,
    readonly near: Float64Array,
  ) {
    this.families = parts.filter(isFamily);
    const mixed = parts.flatMap((part) => (Array.isArray(part) && part.some((factor) => factor >= 0) ? part : []));
    this.multipliers = [...new Set(mixed)].filter((factor) => factor < 0);
    this.axes = this.families
      .flatMap(({ axes }) => axes)
      .concat(this.multipliers.map((factor) => ({ input: -1 - factor, origin: 0, rate: 1 })));
    this.count = this.families.reduce((sum, { count }) => sum + count, 0);
    this.work = this.families.reduce(
      (sum, { count, axes }) => sum + count * (BASIS_WORK + INPUT_WORK * axes.length),
      0,
    );
  }

  /** Undefined if the host must evaluate the design's basis. With the identity, every part is an input. */
  static of(design: Design): DeviceBasis | undefined {
    const { program, features } = design;
    if (!program) return new DeviceBasis([...Array(features).keys()], new Float64Array(0));
    if (!program.fixedPoint()) return undefined;
    const near = typicalRow(design);
    const own = new DeviceBasis(program.fixedPoint(near) as FixedPointProgram, near);
    return own.families.every(({ reach }) => reach >= 0) ? own : undefined;
  }

  /** The columns of φ, given those of x. */
  columns(inputs: readonly ShaderColumn[]): ShaderColumn[] {
    const columns: ShaderColumn[] = [];
    const productOf = (factors: Factors): ShaderColumn => {
      const own = factors.map((factor) => (factor < 0 ? inputs[-1 - factor] : columns[factor]));
      const size = factors.reduce((all, factor) => all * (Math.abs(this.near[-1 - factor]) || 1), 1);
      const leastPeak = own.some((each) => each.leastPeak) ? LEAST_PEAK * size : 0;
      return { ...own.reduceRight((times, each) => ({ ...each, times })), leastPeak };
    };
    let offset = 0;
    for (const part of this.parts) {
      if (!isFamily(part)) columns.push(typeof part === 'number' ? inputs[part] : productOf(part));
      else {
        for (let index = 0; index < part.count; index++)
          columns.push({ kind: 'function', offset: offset++, stride: this.count, leastPeak: LEAST_PEAK });
      }
    }
    return columns;
  }

  /** A bound on the RMS error of each column of φ, given the peak of each axis and the RMS of each column. */
  errors(peaks: Uint32Array, rms: Float64Array): number[] {
    const first = this.axes.length - this.multipliers.length;
    const sizes = new Map(this.multipliers.map((factor, at) => [factor, fromPeak(peaks[first + at])]));
    const errors: number[] = [];
    let end = 0;
    for (const part of this.parts) {
      if (typeof part === 'number') errors.push(0);
      else if (isFamily(part)) {
        end += part.axes.length;
        const farthest = fromPeak(peaks.subarray(end - part.axes.length, end).reduce((a, b) => Math.max(a, b), 0));
        for (let index = 0; index < part.count; index++) {
          if (!(farthest <= part.reach && part.radius(index, farthest) <= LARGEST_VALUE))
            throw new OutOfReach('x lies outside the range where it can evaluate the basis');
          sizes.set(errors.length, 2 * part.radius(index, farthest));
          errors.push(part.error(index, farthest));
        }
      } else {
        // Each function's error is multiplied by the other factors.
        let [size, inherited] = [1, 0];
        for (const factor of part) {
          const own = sizes.get(factor) ?? 1;
          [size, inherited] = [size * own, inherited * own + size * (errors[factor] ?? 0)];
        }
        errors.push(inherited + part.length * REAL_ERROR * rms[errors.length]);
      }
    }
    return errors;
  }
}

function encodeAxes({ axes, near }: DeviceBasis): { axes: Uint32Array; pieces: Float64Array } {
  const pieces = axes.map((axis) => piecesOf(axis, near));
  let end = 0;
  const words = axes.flatMap(({ period }, at) => {
    end += pieces[at].length;
    return [end - pieces[at].length, pieces[at].length, period ? 1 : 0];
  });
  return { axes: Uint32Array.from(words), pieces: Float64Array.from(pieces.flat(2)) };
}

function encodeTerms({ families, count }: DeviceBasis): { terms: Uint32Array; constants: BigInt64Array } {
  const terms = new Uint32Array(count * 4);
  let [at, firstAxis, start] = [0, 0, 0];
  for (const family of families) {
    for (let index = 0; index < family.count; index++, at += 4)
      terms.set([shapeOf(family) | (index << 16), firstAxis, family.axes.length, start], at);
    firstAxis += family.axes.length;
    start += family.constants.length;
  }
  const constants = families.flatMap((family) => family.constants);
  return { terms, constants: BigInt64Array.from(constants, (value) => BigInt(Math.round(value / FIXED48_UNIT))) };
}

export class BasisStage {
  readonly functions: GPUBuffer;
  /** Each axis's peak. */
  readonly farthest: Bytes;
  private readonly storage: Storage;

  private constructor(
    private readonly session: GpuSession,
    private readonly basis: DeviceBasis,
    inputs: DeviceInputs,
    private readonly kernels: Kernel[],
  ) {
    const { axes, count } = basis;
    const x = inputs.columnsOf('x');
    const tables = {
      ...encodeAxes(basis),
      ...encodeTerms(basis),
      columns: encodeColumns(axes.map(({ input }) => x[input])),
    };
    this.functions = session.buffer(inputs.blockRows * count * 8);
    this.farthest = session.zeros(axes.length * 4);
    this.storage = {
      ...Object.fromEntries(Object.entries(tables).map(([name, data]) => [name, session.bufferWith(data)])),
      coordinates: session.buffer(inputs.blockRows * axes.length * 8),
      functions: this.functions,
      farthest: this.farthest.buffer,
    };
  }

  static async open(session: GpuSession, own: DeviceBasis, inputs: DeviceInputs): Promise<BasisStage> {
    const shapes = own.families.reduce((bits, family) => bits | (1 << shapeOf(family)), 0);
    const kernels = await Promise.all([session.kernel(coordinates), session.kernel(basis, { shapes })]);
    return new BasisStage(session, own, inputs, kernels);
  }

  record({ rows, parameters, storage }: InputBlock, records: GPUBuffer, recordWidth: number): void {
    const { session, kernels } = this;
    const [width, count] = [this.basis.axes.length, this.basis.count];
    const all = { ...storage, ...this.storage, records };
    session.dispatch(kernels[0], runs(rows, width, 4 * VALUE_WORK), { ...parameters, width, recordWidth }, all);
    session.dispatch(kernels[1], threads(rows * count, this.basis.work / count), { rows, count, axes: width }, all);
  }
}
