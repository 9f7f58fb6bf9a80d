import { Wide } from '../base/wide.js';

export const EXP_TABLE_STEPS = 256;

let table: Float64Array | undefined;

/** 2^(−j/256) for j under 256: the high parts, then the low parts. Both backends build their exponentials on it. */
export function expTable(): Float64Array {
  if (table) return table;
  const step = new Wide(0.5);
  for (let root = 1; root < EXP_TABLE_STEPS; root *= 2) step.sqrt();
  table = new Float64Array(2 * EXP_TABLE_STEPS);
  const power = new Wide(1);
  for (let j = 0; j < EXP_TABLE_STEPS; j++, power.multiply(step.hi, step.lo)) {
    table[j] = power.hi;
    table[j + EXP_TABLE_STEPS] = power.lo;
  }
  return table;
}
