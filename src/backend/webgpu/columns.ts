// The `Column` struct of shaders/lib/cells.wgsl.
import type { NumericArray } from '../../rows/matrix.js';

const KINDS = { float: 0, signed: 1, unsigned: 2, function: 3, target: 4, constant: 5 };
const COLUMN_WORDS = 12;
const NO_LEVEL = [0, 0, 0, 2];

export interface ShaderColumn {
  readonly kind: keyof typeof KINDS;
  readonly bytes?: number;
  readonly offset?: number;
  readonly stride?: number;
  readonly level?: number;
  /** The column's values are multiplied by this one's. */
  readonly times?: ShaderColumn;
  /** The unit is chosen as if some value were this large. */
  readonly leastPeak?: number;
}

export function formatOf(values: NumericArray): Pick<ShaderColumn, 'kind' | 'bytes'> {
  const name = values[Symbol.toStringTag];
  const kind = name.startsWith('Float') ? 'float' : name.includes('Uint') ? 'unsigned' : 'signed';
  return { kind, bytes: values.BYTES_PER_ELEMENT };
}

const bits = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8));

/** A peak of shaders/lib/real.wgsl is the high word of a float64, with this much more in its exponent. */
const PEAK_BIAS = 1024 << 20;

function toPeak(size: number): number {
  bits.setFloat64(0, size);
  return size && bits.getUint32(0) + PEAK_BIAS;
}

/** The size that a peak stands for. One too small for float64 is still not 0. */
export function fromPeak(peak: number): number {
  if (peak <= PEAK_BIAS) return peak && Number.MIN_VALUE;
  bits.setUint32(0, Math.min(peak - PEAK_BIAS, 0x7ff00000));
  bits.setUint32(4, 0);
  return bits.getFloat64(0);
}

/** The exponent of the unit that the shaders choose for a peak. */
export function unitOf(peak: number): number {
  return ((peak + 0x4000) >>> 20) - 2047 - 30;
}

/** The words of a `Real` of shaders/lib/real.wgsl. Those for NaN equal no number's. */
function packReal(value: number): number[] {
  if (!value) return [0, 0, value === 0 ? -5000 : 0, 0];
  const lift = Math.abs(value) < 1e-300 ? 64 : 0;
  bits.setFloat64(0, value * 2 ** lift);
  const [high, low] = [bits.getUint32(0), bits.getUint32(4)];
  return [low << 11, (high << 11) | (low >>> 21) | (1 << 31), ((high >>> 20) & 2047) - 1086 - lift, high >>> 31];
}

/** The factors of products follow the columns themselves. */
export function encodeColumns(columns: readonly ShaderColumn[], shift?: Float64Array): Uint32Array {
  const all = [...columns];
  const nexts: number[] = [];
  for (const { times } of all) nexts.push(times ? all.push(times) - 1 : 0);
  // A binding must have room for one.
  const words = new Uint32Array(Math.max(all.length, 1) * COLUMN_WORDS);
  const doubles = new Float64Array(words.buffer);
  all.forEach(({ kind, bytes = 0, offset = 0, stride = 0, level, leastPeak = 0 }, j) => {
    const at = j * COLUMN_WORDS;
    words.set([KINDS[kind], bytes, offset, stride, nexts[j], toPeak(leastPeak)], at);
    doubles[at / 2 + 3] = shift?.[j] ?? 0;
    words.set(level === undefined ? NO_LEVEL : packReal(level), at + 8);
  });
  return words;
}
