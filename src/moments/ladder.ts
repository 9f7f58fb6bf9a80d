// Automatic precision: form the Moments on the cheapest rung that promises to be enough, solve, and check the
// solution's error estimate. If it falls short, that solution forecasts which rung to try next.
import type { Backend, Noise, Rung } from '../backend/backend.js';
import { cpu } from '../backend/cpu/cpu.js';
import type { Design } from '../backend/design.js';
import { typicalRounding } from '../backend/rounding.js';
import { chooseRoute, isSmall, Route, shortfall } from '../backend/route.js';
import { survey } from '../backend/survey.js';
import { bytesOf } from '../backend/webgpu/byte-source.js';
import { GramianError } from '../errors.js';
import { sampleOf } from '../input/dataset.js';
import { Job } from '../job/job.js';
import type { JobOptions } from '../job/options.js';
import { checkWidth, type Moments, toMoments } from './moments.js';

/** A problem's solution from one set of Moments. */
export interface Attempt {
  readonly moments: Moments;
  readonly error: number;
  /** The error that it would have if its Moments had this noise. Infinite if it cannot tell. */
  errorUnder(noise: Noise): number;
  /** Set if it meets the tolerance but would still gain from a higher rung. */
  readonly wantsMore?: boolean;
  /** The error that one float64 pass over the rows would leave, given this noise. */
  refinedErrorUnder?(noise: Noise): number;
  refine?(design: Design, job: Job): Promise<this>;
}

export interface Problem<Solution extends Attempt> {
  /** `small` jobs are cheap enough to aim well beyond the tolerance. */
  solve(moments: Moments, small: boolean): Solution;
  /** The rows a column from which it pays to solve a sample first. */
  readonly rowsToRepayPilot: number;
  /** With no sample, the factor by which the solve is presumed to magnify the Moments' rounding. */
  readonly magnification: number;
}

/** Under these widths, reading the rows costs more than f32 saves, and a refining pass more than a new Gram. */
const F32_WIDTH = 16;
const REFINE_WIDTH = 96;
const SURVEY_ROWS = 64;

const F32: Rung = { precision: 'f32' };
const extended = (slices: number): Rung => ({ precision: 'extended', slices });

/** The noise that a rung would leave in Moments like these, made from `rows` rows. */
function forecastNoise(moments: Moments, rung: Rung, rows: number, leastSize = 0): Noise {
  const size = moments.features + moments.targets;
  const root = Math.sqrt(1.2 * typicalRounding(rung, rows));
  const products = moments.noise.products.map((_, j) => {
    const deviation = j < size ? Math.sqrt(moments.covariance.hi[j * size + j]) : 1;
    return root * Math.max(deviation, j < moments.features ? leastSize : 0);
  });
  return { products, values: new Float64Array(size + 1) };
}

/** A sample can miss where the weight of the data lies. The next pass then shifts by the mean that this one found. */
function recenter({ shift, width }: Design, { mean, covariance, noise }: Moments): void {
  for (let j = 0; j < width - 1; j++) {
    const deviation = Math.sqrt(covariance.hi[j * width]);
    if (Math.abs(mean.hi[j] - shift[j]) > deviation + noise.products[j] + noise.values[j]) shift[j] = mean.hi[j];
  }
}

class Ladder<Solution extends Attempt> {
  private last?: Solution;

  constructor(
    private readonly design: Design,
    private readonly problem: Problem<Solution>,
    private readonly job: Job,
    private readonly route: Route,
    private readonly small: boolean,
  ) {}

  async climb(): Promise<Solution> {
    const { route, job } = this;
    if (route.onGpu) {
      const solved = await route.tryGpu((gpu) => this.climbGpu(gpu));
      if (solved) return solved;
      const { last } = this;
      if (last && last.error <= job.tolerance) route.leaveGpu('the smallest variances needed more digits');
      else if (last) route.leaveGpu(shortfall(last.moments.precision, last.error, job.tolerance));
    }
    const rungs = this.small ? [extended(1), extended(3)] : [{ precision: 'f64' } as const, ...[1, 2, 3].map(extended)];
    if (!this.last && !this.small && this.design.width >= F32_WIDTH && (await this.f32Promises())) rungs.unshift(F32);
    for (const rung of rungs) {
      const refined = await this.tryRefining();
      if (refined) return refined;
      if (this.promises(rung) && (await this.attempt(cpu, rung))) break;
    }
    return this.last as Solution;
  }

  private async climbGpu(gpu: Backend): Promise<Solution | undefined> {
    const rungs: Rung[] = [{ precision: bytesOf(this.design) ? 'i8' : 'i32' }];
    if (rungs[0].precision === 'i32' && (await this.f32Promises())) rungs.unshift(F32);
    for (const rung of rungs) if (await this.attempt(gpu, rung)) return this.last;
    return undefined;
  }

  /** Returns whether the rung was enough. */
  private async attempt(backend: Backend, rung: Rung): Promise<boolean> {
    const { design, route, job } = this;
    const gram = await backend.gram(design, rung, job);
    route.passes++;
    const moments = toMoments(design, gram, route.diagnostics(rung.precision, 0));
    recenter(design, moments);
    this.last = this.problem.solve(moments, this.small && !route.onGpu);
    return this.last.error <= job.tolerance && !this.last.wantsMore;
  }

  private async f32Promises(): Promise<boolean> {
    const { design, problem, job, route } = this;
    const { data, width, program } = design;
    const rounding = typicalRounding(F32, data.rows);
    if (2 * rounding > job.tolerance) return false;
    const sampleRows = Math.max(256, 3 * width);
    if (data.rows < Math.max(8 * sampleRows, problem.rowsToRepayPilot * width)) {
      return problem.magnification * rounding <= job.tolerance;
    }
    const sample = { ...design, data: sampleOf(data, sampleRows) };
    const gram = await cpu.gram(sample, { precision: 'f64' }, job.quiet());
    if (gram.count < sampleRows / 2) return false;
    const pilot = problem.solve(toMoments(sample, gram, new Route().diagnostics('f64', 0)), false);
    // The GPU bounds a basis function's noise by its peak.
    const noise = forecastNoise(pilot.moments, F32, data.rows, route.onGpu && program ? 1 : 0);
    const mayRefine = !route.onGpu && width >= REFINE_WIDTH;
    return ((mayRefine && pilot.refinedErrorUnder?.(noise)) || pilot.errorUnder(noise)) <= job.tolerance;
  }

  /** Whether a CPU rung is worth a pass. f32 Moments are too coarse to rule anything out. */
  private promises(rung: Rung): boolean {
    const { last } = this;
    if (!last || last.moments.precision === 'f32' || (rung.slices ?? 0) >= 2) return true;
    if (last.wantsMore) return false;
    return last.errorUnder(forecastNoise(last.moments, rung, last.moments.count)) <= this.job.tolerance;
  }

  private async tryRefining(): Promise<Solution | undefined> {
    const { last, job, design } = this;
    if (!last?.refine || design.width < REFINE_WIDTH) return undefined;
    if (!((last.refinedErrorUnder?.(last.moments.noise) as number) <= job.tolerance)) return undefined;
    const refined = await last.refine(design, job);
    this.route.passes++;
    return refined.error <= job.tolerance ? refined : undefined;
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
  const small = isSmall(design);
  const route = await chooseRoute(options, design, (width * width) / 2);
  // The extended rungs have digits to spare, and one row tells them which columns may be constant.
  survey(design, small && !route.onGpu ? 1 : SURVEY_ROWS);
  const solution = await new Ladder(design, problem, job, route, small).climb();
  Object.assign(solution.moments.diagnostics, route.diagnostics(solution.moments.precision, solution.error));
  return solution;
}

/** Throws unless a solution meets the tolerance. `remedy` says what would help. */
export function requireAccuracy({ error, moments }: Attempt, tolerance: number, remedy: string): void {
  if (error <= tolerance) return;
  const found = error < 1 ? `an error of up to ${error.toExponential(0)}` : 'no correct digit';
  const message = `In ${moments.precision} precision the result has ${found}, and the tolerance is ${tolerance.toExponential()}.`;
  throw new GramianError('ACCURACY', `${message} ${remedy}`, { moments });
}
