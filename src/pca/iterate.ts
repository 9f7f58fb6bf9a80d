// Runs an iterative solver to the accuracy contract, on whichever backend can reach it. A solver's errors are a share of
// the largest variance that it sees, so it finds those within some range of that, and then runs again without them.
import type { Design } from '../backend/design.js';
import type { Diagnostics } from '../backend/diagnostics.js';
import { F64_DOT_ERROR } from '../backend/rounding.js';
import { survey } from '../backend/survey.js';
import { clamp, randomSource, relative } from '../base/numbers.js';
import { Job } from '../job/job.js';
import type { JobOptions } from '../job/options.js';
import { addScaled, dotRows } from '../linalg/dense.js';
import { orthonormalize } from '../linalg/orthonormalize.js';
import { chooseRoute, shortfall } from '../routing/route.js';
import { iterateGradient, joined } from './gradient-ascent.js';
import { CovarianceOperator } from './operator.js';
import { restAfter } from './rest.js';
import { type FoundPairs, type Iterated, type JudgedPairs, judgeRitz, ritzPairs } from './ritz.js';
import { componentsOfRows, rowGramWork } from './row-gram.js';
import { Sample } from './sample.js';
import { blockSize, type IterationPlan } from './search-space.js';
import {
  countForFraction,
  countWanted,
  isFraction,
  NO_REST,
  type PcaGoal,
  type PcaSolution,
  possibleRank,
  sum,
} from './spectrum.js';
import { iterateOnHost, iterateSubspace } from './subspace.js';

/** The search for a fraction of the variance starts with this many components, and gives each guess this many passes. */
const FIRST_GUESS = 6;
const SCOUTING_PASSES = 4;
/** From this many multiply-adds a pass, starting in f32 saves more than the float64 pass that checks it costs. */
const ROUGH_WORK = 2e7;
/** A residual says little of a spectrum until it is this small, so the solvers go that far whatever the tolerance. */
const LOOSEST_AIM = 1e-4;
/** A start that costs no more than this many passes is taken at once. */
const FEW_PASSES = 6;
/** The passes that an iterative solver typically makes, and those that it makes with such a start. */
const [TYPICAL_PASSES, STARTED_PASSES] = [12, 4];

export interface IterativeSettings {
  readonly solver: 'subspace' | 'gradient';
  readonly maxIterations: number;
  readonly seed: number;
}

export interface IterativeSolution extends PcaSolution {
  readonly pairs: JudgedPairs;
  readonly iterations: number;
  /** Whether more iterations might have helped. */
  readonly outOfSteps: boolean;
  readonly diagnostics: Diagnostics;
}

export function firstCount({ components }: PcaGoal, most: number): number {
  return Math.min(most, isFraction(components) ? FIRST_GUESS : (components ?? most));
}

function rowGramInPasses(design: Design, count: number): number {
  const block = blockSize(count, design.features);
  return Math.ceil(rowGramWork(design, block) / (design.data.rows * design.width * (block + 25)));
}

export function expectedPasses(design: Design, goal: PcaGoal): number {
  const count = firstCount(goal, Math.min(design.data.rows, design.features));
  return rowGramInPasses(design, count) <= FEW_PASSES ? STARTED_PASSES : TYPICAL_PASSES;
}

/**
 * A solver can converge on its own rounding errors. A fresh product has new ones, so its residuals include the
 * noise, and its values show how far the noise moves them.
 */
async function recheck(
  operator: CovarianceOperator,
  { pairs, count }: Pick<Iterated<FoundPairs>, 'pairs' | 'count'>,
  tolerance: number,
  retries = 1,
): Promise<JudgedPairs> {
  const { size, job } = operator;
  const { vectors, values } = pairs;
  const images = await operator.times(vectors);
  const projected = await job.run(dotRows(vectors, images, size));
  const fresh = await job.run(ritzPairs(vectors, images, projected, size, values.length));
  const moved = values.map((value, k) => 2 * Math.abs(value - fresh.values[k]));
  const judged = judgeRitz(operator, fresh, count, moved);
  // The solver's own small values carry the noise of its large ones, which a second check leaves behind.
  const again = retries > 0 && judged.error > tolerance && judgeRitz(operator, fresh, count).error <= tolerance;
  return again ? recheck(operator, { pairs: fresh, count }, tolerance, retries - 1) : judged;
}

const NONE = /* @__PURE__ */ new Float64Array(0);
const UNKNOWN_REST = { variance: 0, error: Number.POSITIVE_INFINITY };
const NO_PAIRS: JudgedPairs = { values: NONE, vectors: NONE, valueErrors: NONE, next: 0, error: 0 };

/**
 * The pairs that were known, and then the solver's, judged. The solver's images carry the rounding of its largest, which
 * would leak into the scores of far smaller components. So fresh ones are taken if they fall short of the `wanted`.
 * So they are for pairs from a GPU, which come with none: its residuals only guide its iteration, and prove nothing.
 */
async function withResult(
  operator: CovarianceOperator,
  known: JudgedPairs,
  result: Iterated<FoundPairs>,
  wanted: number,
  tolerance: number,
): Promise<JudgedPairs> {
  const { size, job } = operator;
  const more =
    operator.usedF32 || !('images' in result.pairs) || known.values.length + result.count < wanted
      ? await recheck(operator, result, tolerance)
      : judgeRitz(operator, result.pairs, result.count);
  // A small pair is a difference of larger images, whose traces of the known components would show in its scores.
  const vectors = await operator.separated(await job.run(orthonormalize(more.vectors, NONE, size)));
  const count = vectors.length / size;
  return {
    values: joined(known.values, more.values.subarray(0, count)),
    vectors: joined(known.vectors, vectors),
    valueErrors: joined(known.valueErrors, more.valueErrors.subarray(0, count)),
    next: more.next,
    error: count > 0 && count === result.count ? Math.max(known.error, more.error) : Number.POSITIVE_INFINITY,
  };
}

type Solver<Pairs> = (operator: CovarianceOperator, job: Job, plan: IterationPlan) => Promise<Iterated<Pairs>>;

class Search {
  iterations = 0;
  outOfSteps = false;
  /** Where the next run of a solver begins. */
  start: Float64Array = NONE;
  private startsFromRows = false;
  private readonly random: () => number;
  private readonly range: number;

  constructor(
    private readonly operator: CovarianceOperator,
    private readonly goal: PcaGoal,
    private readonly settings: IterativeSettings,
  ) {
    this.random = randomSource(settings.seed);
    this.range = clamp((32 * F64_DOT_ERROR) / goal.tolerance, operator.job.tolerance, 0.5);
  }

  /** Enough components for a fraction of the variance. Ritz values fall short of the true ones, so rough ones do. */
  async countFor(fraction: number, most: number, mayPrepare: boolean): Promise<number> {
    const { operator, goal, range, random } = this;
    for (let count = Math.min(FIRST_GUESS, most); ; ) {
      if (mayPrepare && rowGramInPasses(operator.design, count) <= FEW_PASSES + SCOUTING_PASSES)
        return this.startFromRows((variances) => countWanted(goal, operator.columns, variances));
      const plan = { count, range, start: this.start, maxIterations: SCOUTING_PASSES, random };
      const { values, vectors } = (await iterateSubspace(operator, operator.job.quiet(), plan)).pairs;
      // The gradient solver is there to be watched, so it does not start from the answer.
      if (this.settings.solver === 'subspace') this.start = vectors;
      const [found, total] = [values.subarray(0, count), operator.totalVariance];
      const limit = Math.min(most, operator.columns.count);
      const reached = countForFraction(found, total, fraction);
      if (reached || count >= limit) return Math.min(reached ?? count, limit);
      const more = Math.ceil(relative(fraction * total - sum(found), Math.max(found[count - 1], 0)));
      count = Math.min(Math.max(2 * count, count + more), limit);
    }
  }

  /** One run of the solver, which finds those of `count` components that are in range of the largest. */
  async run<Pairs>(
    solver: Solver<Pairs>,
    count: number,
    limit = Number.POSITIVE_INFINITY,
    sample?: Sample,
  ): Promise<Iterated<Pairs>> {
    const { operator, settings, range, start, random } = this;
    const byBlocks = settings.solver === 'subspace';
    const maxIterations = clamp(settings.maxIterations - (byBlocks ? this.iterations : 0), 1, limit);
    const plan = { count, range, start, maxIterations, random, corrections: sample?.corrections.bind(sample) };
    const result = await solver(operator, operator.job, plan);
    this.iterations += result.iterations;
    this.outOfSteps = result.iterations >= maxIterations;
    return result;
  }

  /**
   * Finds the subspace solver a start for float64 on the CPU: by passes in f32, or from the rows' own Gram matrix once the
   * passes have cost as much as that does.
   */
  async prepare(count: number): Promise<void> {
    const { operator } = this;
    const { design, job } = operator;
    if (this.startsFromRows) return;
    const passes = rowGramInPasses(design, count);
    if (passes > FEW_PASSES) {
      if (!operator.rough) return;
      const sample = await Sample.of(design, this.goal, job);
      if (sample && this.start.length === 0) this.start = await sample.start(count, this.random);
      const { pairs, iterations, count: found } = await this.run(iterateOnHost, count, passes, sample);
      // One more step, which takes no pass over all the rows.
      const corrections = (await sample?.corrections(pairs, found)) ?? pairs.residuals;
      this.start = addScaled(addScaled(pairs.images, corrections, 1), pairs.residuals, -1);
      if (iterations < passes) return operator.leaveF32();
    }
    await this.startFromRows(() => count);
  }

  /** Returns the count of components that `countOf` chose by their variances. */
  private async startFromRows(countOf: (variances: Float64Array) => number): Promise<number> {
    const { operator } = this;
    if (operator.rough) operator.leaveF32();
    await operator.measureColumns();
    const { design, columns, factors, weight, size, job } = operator;
    let count = 0;
    const wanted = (squares: Float64Array) => {
      count = countOf(squares.map((square) => square / weight));
      return blockSize(count, size);
    };
    this.start = await componentsOfRows(design, columns.mean, factors, wanted, job.quiet());
    this.startsFromRows = true;
    operator.countPass();
    return count;
  }

  /** As many runs as it takes, in the operator's present arithmetic. It stops at pairs that miss the tolerance. */
  async solve(count: number): Promise<PcaSolution & { pairs: JudgedPairs }> {
    const { operator, goal } = this;
    const { components, tolerance } = goal;
    const solver = this.settings.solver === 'subspace' ? iterateSubspace : iterateGradient;
    for (let pairs = NO_PAIRS; ; ) {
      const before = pairs.values.length;
      const result = await this.run(solver, count - before);
      const { columns } = operator;
      const possible = possibleRank(columns, goal.center);
      const values = joined(pairs.values, result.pairs.values.subarray(0, result.count));
      const reached = isFraction(components) && countForFraction(values, operator.totalVariance, components);
      const wanted = Math.min(reached || count, possible);
      const needed = { ...result, count: Math.min(result.count, wanted - before) };
      if (wanted > 0) pairs = await withResult(operator, pairs, needed, wanted, tolerance);
      const found = pairs.values.length;
      this.start = before === 0 ? result.pairs.vectors : NONE;
      if (pairs.error > tolerance) return { columns, pairs, nulls: 0, rest: UNKNOWN_REST };
      if (found === wanted && found < possible)
        return { columns, pairs, nulls: 0, rest: await restAfter(operator, pairs, tolerance) };
      if (found < possible) await operator.deflate(pairs.vectors);
      if (found === possible || (await operator.isNull()))
        return {
          columns,
          pairs,
          nulls: countWanted(goal, columns, pairs.values) - found,
          rest: NO_REST,
        };
      this.start = NONE;
    }
  }
}

export async function solveIteratively(
  design: Design,
  goal: PcaGoal,
  settings: IterativeSettings,
  options: JobOptions,
): Promise<IterativeSolution> {
  const { components, tolerance } = goal;
  const { data, features, width } = design;
  const job = new Job({ ...options, tolerance: Math.min(tolerance, LOOSEST_AIM) });
  const most = Math.min(data.rows, features);
  const block = blockSize(firstCount(goal, most), features);
  const route = await chooseRoute(options, design, TYPICAL_PASSES * 2 * width * block);
  const maxVectors = isFraction(components) ? features : block;
  const operator = new CovarianceOperator(survey(design, route.onGpu), route, job, goal, maxVectors);
  operator.rough = !route.onGpu && settings.solver === 'subspace' && data.rows * width * block > ROUGH_WORK;
  const search = new Search(operator, goal, settings);
  const solve = async () => {
    const mayPrepare = () => !route.onGpu && settings.solver === 'subspace';
    const count = isFraction(components)
      ? await search.countFor(components, most, mayPrepare())
      : firstCount(goal, most);
    for (;;) {
      if (mayPrepare()) await search.prepare(count);
      const solution = await search.solve(count);
      const { iterations, outOfSteps } = search;
      const { pairs, rest } = solution;
      const error = pairs.error > tolerance ? pairs.error : rest.error;
      const limitedByF32 = operator.usedF32 && (!outOfSteps || pairs.error < 100 * operator.rounding);
      if (error <= tolerance || !limitedByF32)
        return { ...solution, iterations, outOfSteps, diagnostics: route.diagnostics(operator.precision, pairs.error) };
      // A rest with no correct digit may be no variance at all, which only float64 can show.
      if (pairs.error <= tolerance && !(error < 1)) route.leave(shortfall(operator.precision, error, tolerance));
      else route.refineProducts(error, tolerance);
      operator.leaveF32();
    }
  };
  return route.keepingRows(() => solve().finally(() => operator.dispose()));
}
