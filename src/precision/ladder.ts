// Automatic precision: form the Moments on the cheapest rung that promises to be enough, solve, and check the
// solution's error estimate. If it falls short, that solution forecasts which rung to try next.

import {
  type Backend,
  EXTENDED,
  F32,
  F64,
  I32,
  I64,
  type Noise,
  PRECONDITIONED,
  type Rung,
} from '../backend/backend.js';
import { UnsuitedRung } from '../backend/cpu/accumulators/accumulator.js';
import { cpu } from '../backend/cpu/cpu.js';
import { suitsBinnedGram } from '../backend/cpu/methods/binned.js';
import { levelWork } from '../backend/cpu/methods/by-level.js';
import { byteDivisor } from '../backend/cpu/methods/bytes.js';
import type { Design } from '../backend/design.js';
import { typicalRounding } from '../backend/rounding.js';
import { survey } from '../backend/survey.js';
import { bytesOf } from '../backend/webgpu/byte-source.js';
import { Job } from '../job/job.js';
import type { JobOptions } from '../job/options.js';
import { checkWidth, type Moments } from '../moments/moments.js';
import { chooseGramRoute, isSmall, type Route, shortfall } from '../routing/route.js';
import { anchoredDesign, forecastNoise, pilotRows, roughGram, solvePilot, usableGuess } from './forecast.js';
import { gather } from './gather.js';
import type { Attempt, Problem } from './problem.js';

/** Under these widths, reading the rows costs more than f32 saves, and a refining pass more than a new Gram. */
const F32_WIDTH = 16;
const REFINE_WIDTH = 96;
/** Up to this width a pilot takes a millisecond or two, which any job on a GPU can spare. */
const CHEAP_PILOT_WIDTH = 128;
/** Up to this many rows times columns squared, a high rung costs less than finding out whether a low one would do. */
const TINY_WORK = 3e4;

/** With fewer rows a column, restoring a preconditioned Gram costs more than it saves over the extended rungs. */
const PRECONDITIONED_ROWS = 64;
/** Where nothing forecasts its error, a preconditioned pass seldom meets a smaller tolerance. */
const PRECONDITIONED_TOLERANCE = 1e-9;

/** A sample can miss where the weight of the data lies. The next pass then shifts by the mean that this one found. */
function recenter({ shift, width }: Design, { mean, covariance, noise }: Moments): void {
  for (let j = 0; j < width - 1; j++) {
    const deviation = Math.sqrt(covariance.hi[j * width]);
    if (Math.abs(mean.hi[j] - shift[j]) > deviation + noise.products[j] + noise.values[j]) shift[j] = mean.hi[j];
  }
}

class Ladder<Solution extends Attempt> {
  private last?: Solution;
  private readonly small: boolean;
  private readonly tiny: boolean;

  constructor(
    private readonly design: Design,
    private readonly problem: Problem<Solution>,
    private readonly job: Job,
    private readonly route: Route,
  ) {
    this.small = isSmall(design);
    this.tiny = design.data.rows * design.width ** 2 <= TINY_WORK;
  }

  async climb(): Promise<Solution> {
    const { route, job } = this;
    const done = route.onGpu && (await route.tryGpu((gpu) => this.climbGpu(gpu)));
    if (!done && this.last) {
      const { error, moments } = this.last;
      const whitening = 'whitening needs more digits of the smallest variances';
      route.leaveGpu(error <= job.tolerance ? whitening : shortfall(moments.precision, error, job.tolerance));
    }
    if (!done) await (this.small ? this.climbSmall() : this.climbCpu());
    return this.last as Solution;
  }

  private async climbGpu(gpu: Backend): Promise<boolean> {
    const { design } = this;
    if (bytesOf(design) && !this.problem.split) return this.attempt(gpu, { precision: 'i8' });
    if (this.tiny) return this.attempt(gpu, I64);
    const pilot = await this.pilot(design.width <= CHEAP_PILOT_WIDTH ? 0 : 100);
    if (await this.tryF32(gpu, pilot)) return true;
    // A sample that is singular may be so by chance, so only a finite forecast can rule a rung out.
    const forecast = (rung: Rung, from?: Attempt) =>
      from && this.errorUnder(from, forecastNoise(from.moments, design, rung, true));
    const fails = (error = 0) => Number.isFinite(error) && error > this.job.tolerance;
    const skip = fails(await forecast(I32, pilot)) && !fails(await forecast(I64, pilot));
    if (!skip && (await this.attempt(gpu, I32))) return true;
    const error = skip ? 0 : await forecast(I64, this.last);
    // The GPU's basis functions have too few digits to decide a rank.
    const hopeless = fails(error) || (design.program && error === Number.POSITIVE_INFINITY);
    return !hopeless && this.attempt(gpu, I64);
  }

  private async climbCpu(): Promise<void> {
    const { design } = this;
    // Summed by level, these rungs cost less than any that expands the categories.
    if (levelWork(design)) return this.climbThrough([F64, ...EXTENDED]);
    if (!this.last && ((await this.tryBytes()) || (await this.tryBins()))) return;
    const mayUseF32 = !this.last && design.width >= F32_WIDTH && this.f32InReach() && !suitsBinnedGram(design);
    if (mayUseF32 && (await this.tryF32(cpu, await this.pilot(8)))) return;
    if (await this.tryRefining()) return;
    if ((await this.mayDo(F64)) && ((await this.attempt(cpu, F64)) || (await this.tryRefining()))) return;
    if (await this.tryPreconditioned()) return;
    // The top rungs are all that is left, whatever the forecast.
    for (const rung of EXTENDED)
      if ((rung !== EXTENDED[0] || (await this.mayDo(rung))) && (await this.attempt(cpu, rung))) return;
  }

  /** Whether the last attempt leaves hope for a rung of the CPU. f32 Moments are too coarse to rule any out. */
  private async mayDo(rung: Rung): Promise<boolean> {
    const { last, design, job } = this;
    if (!last || last.moments.precision === 'f32') return true;
    return (
      !last.wantsMore &&
      (await this.errorUnder(last, forecastNoise(last.moments, design, rung, false))) <= job.tolerance
    );
  }

  /** A ridge often makes up for functions that bins resolve poorly. If not, such Moments are no guide to the next rung. */
  private async tryBins(): Promise<boolean> {
    if (!suitsBinnedGram(this.design)) return false;
    if (await this.attempt(cpu, { ...F64, hasty: true })) return true;
    this.last = undefined;
    return false;
  }

  private async tryBytes(): Promise<boolean> {
    const divisor = this.design.width >= F32_WIDTH && byteDivisor(this.design);
    return !!divisor && this.venture({ precision: 'i8', divisor });
  }

  /** An attempt on a rung that may prove not to suit the rows. */
  private async venture(rung: Rung): Promise<boolean> {
    try {
      return await this.attempt(cpu, rung);
    } catch (error) {
      if (error instanceof UnsuitedRung) return false;
      throw error;
    }
  }

  /** One preconditioner does not suit all the parts of a split problem. */
  private async tryPreconditioned(): Promise<boolean> {
    const { last, design, job, problem } = this;
    if (!last || problem.split || design.data.rows < PRECONDITIONED_ROWS * design.width) return false;
    const blind = !Number.isFinite(last.error);
    if (!(blind ? job.tolerance >= PRECONDITIONED_TOLERANCE : await this.mayDo(PRECONDITIONED))) return false;
    return this.venture({ ...PRECONDITIONED, rough: roughGram(last.moments, design) });
  }

  private climbSmall(): Promise<void> {
    return this.climbThrough([F64, EXTENDED[0], EXTENDED[2]].slice(this.last || this.tiny ? 1 : 0));
  }

  private async climbThrough(rungs: readonly Rung[]): Promise<void> {
    for (const rung of rungs) if (await this.attempt(cpu, rung)) return;
  }

  /** Returns whether the rung was enough. */
  private async attempt(backend: Backend, rung: Rung, design = this.design): Promise<boolean> {
    const { route, job, problem } = this;
    const diagnostics = route.diagnostics(rung.precision, 0);
    const split = problem.split && (await job.run(problem.split(design.data)));
    const { moments, parts } = await gather(backend, rung, design, job, diagnostics, split);
    route.passes++;
    this.last = await job.run(problem.solve(moments, this.small && !route.onGpu, parts));
    if (this.last.error <= job.tolerance && !this.last.wantsMore) return true;
    recenter(this.design, moments);
    return false;
  }

  /** A sample's solution, if the data has `samples` times its rows, and enough for the problem to repay it. */
  private pilot(samples: number): Promise<Attempt | undefined> | undefined {
    const { design, problem } = this;
    const needed = samples && Math.max(samples * pilotRows(design), problem.rowsToRepayPilot * design.width);
    return design.data.rows >= needed ? solvePilot(design, problem, this.job) : undefined;
  }

  private f32InReach(magnification = 2): boolean {
    return magnification * typicalRounding(F32, this.design.data.rows) <= this.job.tolerance;
  }

  private async tryF32(backend: Backend, pilot?: Attempt): Promise<boolean> {
    const { design, job, route, problem } = this;
    if (!this.f32InReach()) return false;
    if (!pilot) return this.f32InReach(problem.magnification) && this.attempt(backend, F32);
    const plain = forecastNoise(pilot.moments, design, F32, route.onGpu);
    if ((await this.errorUnder(pilot, plain)) <= job.tolerance) return this.attempt(backend, F32);
    const guess = usableGuess(pilot, design);
    if (
      guess &&
      (await this.errorUnder(pilot, forecastNoise(pilot.moments, design, F32, route.onGpu, guess))) <= job.tolerance
    ) {
      return this.attempt(backend, F32, anchoredDesign(design, guess, pilot.moments));
    }
    return !route.onGpu && (await this.refiningPromises(pilot, plain)) && this.attempt(backend, F32);
  }

  private errorUnder(attempt: Attempt, noise: Noise): number | Promise<number> {
    return this.job.run(attempt.errorUnder(noise));
  }

  private async refiningPromises({ refinedErrorUnder, moments }: Attempt, noise = moments.noise): Promise<boolean> {
    const { design, job } = this;
    if (!refinedErrorUnder || design.width < REFINE_WIDTH) return false;
    return (await job.run(refinedErrorUnder(noise))) <= job.tolerance;
  }

  private async tryRefining(): Promise<boolean> {
    const { last, job, design } = this;
    if (!last?.refine || !(await this.refiningPromises(last))) return false;
    this.last = await last.refine(design, job);
    this.route.passes++;
    return this.last.error <= job.tolerance;
  }
}

/** The best solution that the ladder reaches, which may still miss the tolerance. Its Moments say how it went. */
export async function climb<Solution extends Attempt>(
  design: Design,
  options: JobOptions,
  problem: Problem<Solution>,
): Promise<Solution> {
  const { width } = design;
  checkWidth(width - 1);
  const job = new Job(options);
  const route = await chooseGramRoute(options, design);
  const solution = await new Ladder(survey(design, route.onGpu), problem, job, route).climb();
  route.finish();
  Object.assign(solution.moments.diagnostics, route.diagnostics(solution.moments.precision, solution.error));
  return solution;
}
