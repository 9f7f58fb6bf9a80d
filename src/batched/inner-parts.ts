// A model's `predictor` and `inference` have ten small arrays, which take longer to make than a small fit does, and most
// callers never read them. So their values are packed side by side, and the arrays are made when first asked for.

import { finish } from '../base/steps.js';
import { addScaledWide, Wide } from '../base/wide.js';
import type { Basis } from '../basis/basis.js';
import { type Powers, powersOf } from '../basis/powers.js';
import { missingFrom } from '../linalg/dense.js';
import type { LinearFields } from '../regression/model.js';
import type { Schema } from '../rows/schema.js';
import type { Relations } from './relations.js';
import type { BatchedSolver } from './solver.js';
import type { Sums } from './sums.js';

type InnerParts = Pick<LinearFields, 'predictor' | 'inference'>;

/** What all the models of a call share. */
export interface Outline {
  readonly features: number;
  readonly targets: number;
  readonly inputs: number;
  readonly intercept: boolean;
  readonly schema?: Schema;
  readonly relations?: Relations;
}

/** A model keeps the whole page that its values are on. */
const PAGE_VALUES = 2 ** 12;

const level = /* @__PURE__ */ new Wide();

export class Packer {
  private page = new Float64Array(0);
  private used = 0;

  constructor(
    private readonly solver: BatchedSolver,
    private readonly sums: Sums,
    private readonly outline: Outline,
  ) {}

  /** For the record that was solved last. `deviation` is that of the caller's basis functions. */
  pack(record: number, basis: Basis, deviation: Float64Array, error: number): () => InnerParts {
    const { solver, sums, outline } = this;
    const { features, targets } = outline;
    const { rank } = solver;
    const length = 4 + (5 + targets) * features + 3 * targets + rank * rank;
    if (this.used + length > this.page.length)
      [this.page, this.used] = [new Float64Array(Math.max(length, PAGE_VALUES)), 0];
    const { page, used } = this;
    page[this.used++] = rank;
    page[this.used++] = error;
    page[this.used++] = sums.weight(record) / sums.weightScale;
    page[this.used++] = sums.logWeight(record);
    this.put(sums.shift, 0, sums.columns);
    this.put(solver.offset, 0, sums.columns);
    this.put(solver.deviation, features, targets);
    this.put(solver.variance, 0, features);
    this.put(solver.scale, 0, features);
    this.put(deviation, 0, features);
    this.put(solver.coefficients, 0, targets * features);
    for (let i = 0; i < rank; i++) this.put(solver.upper, i * features, rank);
    return unpackerOf(page, used, basis, outline);
  }

  private put(values: Float64Array, start: number, length: number): void {
    const { page, used } = this;
    for (let i = 0; i < length; i++) page[used + i] = values[start + i];
    this.used += length;
  }
}

/** Apart from the packer, so that it keeps nothing else alive. */
function unpackerOf(page: Float64Array, at: number, basis: Basis, outline: Outline): () => InnerParts {
  let parts: InnerParts | undefined;
  return () => (parts ??= unpack(page, at, basis, outline));
}

function unpack(page: Float64Array, start: number, basis: Basis, outline: Outline): InnerParts {
  const { features, targets, inputs, intercept, schema, relations } = outline;
  let at = start + 4;
  const skip = (length: number) => {
    at += length;
    return at - length;
  };
  const take = (length: number) => {
    const part = new Float64Array(length);
    for (let i = 0; i < length; i++) part[i] = page[at++];
    return part;
  };
  const [rank, inverseError, weightSum, logWeight] = [page[start], page[start + 1], page[start + 2], page[start + 3]];
  const [shifts, offsets] = [skip(features + targets), skip(features + targets)];
  const [yardstick, spread, scale, deviation] = [take(targets), take(features), take(features), take(features)];
  const [coefficients, upper] = [skip(targets * features), take(rank * rank)];

  const mean = { hi: new Float64Array(features), lo: new Float64Array(features) };
  const kept: number[] = [];
  for (let j = 0; j < features; j++) {
    level
      .set(page[shifts + j])
      .add(page[offsets + j])
      .store(mean, j);
    spread[j] = 2 * Math.sqrt(spread[j]);
    if (scale[j] > 0) kept.push(j);
  }
  const length = targets * (features + 1);
  const [vectors, offset] = [{ hi: new Float64Array(length), lo: new Float64Array(length) }, new Float64Array(targets)];
  for (let target = 0, from = coefficients, to = 0; target < targets; target++, from += features, to += features + 1) {
    level.set(0);
    if (intercept) level.add(page[shifts + features + target]).add(page[offsets + features + target]);
    else for (let j = 0; j < features; j++) level.addProduct(mean.hi[j], mean.lo[j], page[from + j], 0);
    offset[target] = level.hi;
    let rest = level.lo;
    for (let j = 0; j < features; j++) {
      vectors.hi[to + j] = page[from + j];
      rest -= mean.lo[j] * page[from + j];
    }
    vectors.hi[to + features] = rest;
  }

  const fromOrigin = basis.kind === 'polynomial' ? { hi: mean.hi.slice(), lo: mean.lo.slice() } : mean;
  if (fromOrigin !== mean) addScaledWide(fromOrigin, 0, (finish(powersOf(basis)) as Powers).origin, 0, features, -1);
  const predictor = { basis, inputs, shift: mean.hi, vectors, offset, spread, yardstick };
  const inference = {
    triangle: { kept, deviation: scale, upper },
    inverseError,
    fromOrigin,
    meanLow: mean.lo,
    deviation,
    unidentified: missingFrom(kept, features),
    weightSum,
    logWeight,
  };
  return {
    predictor: schema ? Object.assign(predictor, { schema }) : predictor,
    inference: relations?.describe(inference) ?? inference,
  };
}

const UNPACK = Symbol('unpack');

const fieldOf = (name: keyof InnerParts) => ({
  enumerable: true,
  get(this: { [UNPACK]: () => InnerParts }) {
    return this[UNPACK]()[name];
  },
});
const [PREDICTOR, INFERENCE] = [/* @__PURE__ */ fieldOf('predictor'), /* @__PURE__ */ fieldOf('inference')];

/** The fields are the model's own, so a copy or a clone of it has them as plain values. */
export function defineInnerParts(model: object, unpacker: () => InnerParts): void {
  Object.defineProperty(model, UNPACK, { value: unpacker });
  Object.defineProperty(model, 'predictor', PREDICTOR);
  Object.defineProperty(model, 'inference', INFERENCE);
}
