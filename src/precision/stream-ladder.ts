// Automatic precision for rows that pass only once. The first chunk picks a rung with a wide margin, and the
// total so far is solved now and then to pick again. A stream that reopens is read again if that was not enough.

import { EXTENDED, F64, I32, I64 } from '../backend/backend.js';
import { cpu } from '../backend/cpu/cpu.js';
import type { Design } from '../backend/design.js';
import { GramianError } from '../base/errors.js';
import { detached } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import { onCommonLevels } from '../moments/change-levels.js';
import { checkWidth, type Moments } from '../moments/moments.js';
import { RunningTotal } from '../moments/running-total.js';
import { type Route, shortfall } from '../routing/route.js';
import { forecastNoise } from './forecast.js';
import { type Gathered, gather } from './gather.js';
import type { Attempt, Problem } from './problem.js';
import { changedStream, type StreamCall, StreamDesigns, type StreamedDesign } from './stream-designs.js';

/** How much harder the whole may prove than its rows so far. */
const MARGIN = 100;
/** The total is solved each time that the chunks have grown by this factor. */
const REVIEW_GROWTH = 4;

/** Those before `FIRST_ON_CPU` are the GPU's. */
const RUNGS = [I32, I64, F64, ...EXTENDED];
const FIRST_ON_CPU = 2;
const TOP = RUNGS.length - 1;

export class StreamLadder<Solution extends Attempt> {
  /** Indices into RUNGS: the current one, and the lowest that this pass may use. */
  private level = 0;
  private floor = 0;
  /** The lowest and the highest that the pass has used. */
  private used = [TOP, 0];
  private totalRows?: number;

  constructor(
    private readonly call: StreamCall,
    private readonly problem: Problem<Solution>,
    private readonly route: Route,
  ) {
    this.totalRows = call.rows;
  }

  async climb(designs: StreamDesigns, first: StreamedDesign): Promise<Solution> {
    const { call, route } = this;
    let solution = await this.solve(await this.pass(designs, first));
    while (!(solution.error <= call.job.tolerance) && typeof call.source === 'function' && this.used[0] < TOP) {
      this.floor = this.used[0] + 1;
      this.moveTo(await call.job.run(this.levelFor(solution, first.design)), solution);
      this.floor = this.level;
      const again = new StreamDesigns(call);
      try {
        solution = await this.solve(await this.pass(again, await again.next()));
      } finally {
        again.reader.close();
      }
    }
    const { moments, error } = solution;
    Object.assign(moments.diagnostics, route.diagnostics(moments.precision, error));
    if (this.used[0] === TOP) return solution;
    const advice = 'Pass a function that reopens the stream, or solve error.moments with alpha or a larger tolerance.';
    return Object.assign(solution, { advice });
  }

  private async solve({ moments, parts }: Gathered): Promise<Solution> {
    try {
      return await this.call.job.run(this.problem.solve(moments, false, parts));
    } catch (error) {
      // The rows are gone, so their Moments must not go with the failure.
      throw error instanceof GramianError ? Object.assign(error, { moments: detached(moments) }) : error;
    }
  }

  private async pass(designs: StreamDesigns, first: StreamedDesign | undefined): Promise<Gathered> {
    const whole = new RunningTotal();
    const parts: RunningTotal[] = [];
    const { job } = this.call;
    const total = async () => {
      const moments = (await job.run(whole.value())) as Moments;
      // The noise tells what the lower rungs left. The highest tells the solver how many digits it may need.
      return { ...moments, precision: RUNGS[this.used[1]].precision };
    };
    this.used = [TOP, 0];
    for (let chunk = first, count = 1, review = REVIEW_GROWTH; chunk; chunk = await designs.next(), count++) {
      const gathered = await (count === 1 ? this.gatherFirst(chunk) : this.gather(chunk));
      this.used = [Math.min(this.used[0], this.level), Math.max(this.used[1], this.level)];
      await job.run(whole.add(gathered.moments));
      for (const [index, part] of gathered.parts?.entries() ?? []) {
        parts[index] ??= new RunningTotal();
        if (part) await job.run(parts[index].add(part));
      }
      if (count < review) continue;
      review *= REVIEW_GROWTH;
      await job.run(this.review(await total(), chunk.design));
    }
    this.route.passes++;
    const { rows } = designs.reader;
    if (rows !== (this.totalRows ?? rows) || !first) throw changedStream(this.totalRows, rows);
    this.totalRows = rows;
    const moments = await total();
    const aligned: (Moments | undefined)[] = [];
    for (const running of parts) {
      const part = await job.run(running.value());
      aligned.push(part && { ...(await job.run(onCommonLevels([part, moments])))[0], precision: moments.precision });
    }
    return {
      moments: { ...moments, droppedRows: moments.droppedRows + designs.droppedRows },
      parts: this.problem.split && aligned,
    };
  }

  /** The chunk is still at hand, so it can be read on one rung after another. */
  private async gatherFirst(chunk: StreamedDesign): Promise<Gathered> {
    for (;;) {
      const gathered = await this.gather(chunk);
      const { level } = this;
      await this.call.job.run(this.review(gathered.moments, chunk.design, level + 1));
      if (this.level > level) continue;
      this.level = level;
      return gathered;
    }
  }

  private async gather({ design, firstRow }: StreamedDesign): Promise<Gathered> {
    const { route, problem } = this;
    checkWidth(design.width - 1);
    const job = this.call.job.within(firstRow, this.totalRows);
    const parts = problem.split && (await job.run(problem.split(design.data, firstRow)));
    const on = (backend: typeof cpu) => {
      const rung = RUNGS[this.level];
      return gather(backend, rung, design, job, route.diagnostics(rung.precision, 0), parts);
    };
    const gathered = await route.tryGpu(on);
    if (gathered) return gathered;
    // After a fault on the GPU, the CPU takes the rung that is at least as good.
    if (this.level < FIRST_ON_CPU) this.level += FIRST_ON_CPU;
    return on(cpu);
  }

  private *review(moments: Moments, design: Design, ifUnsolved = this.level + 1): Steps<void> {
    let attempt: Attempt;
    try {
      attempt = yield* this.problem.solve(moments, false);
    } catch (error) {
      // What is wrong with some of the rows need not be wrong with all of them.
      if (error instanceof GramianError) return;
      throw error;
    }
    // A stream that reopens can afford to find out whether the GPU is enough.
    const top = this.route.onGpu && typeof this.call.source === 'function' ? FIRST_ON_CPU - 1 : TOP;
    const level = Number.isFinite(attempt.error) ? yield* this.levelFor(attempt, design) : ifUnsolved;
    this.moveTo(Math.min(level, top), attempt);
  }

  /** The lowest rung that promises the tolerance with a margin, or the next one if the attempt cannot tell. */
  private *levelFor(attempt: Attempt, design: Design): Steps<number> {
    const lowest = Math.max(this.floor, this.route.onGpu ? 0 : FIRST_ON_CPU);
    if (!Number.isFinite(attempt.error)) return lowest;
    const { moments } = attempt;
    const sameColumns = moments.features === design.features;
    for (let level = lowest; sameColumns && level < TOP; level++) {
      const error = yield* attempt.errorUnder(forecastNoise(moments, design, RUNGS[level], level < FIRST_ON_CPU));
      // No rung removes the solver's own last digits, so the margin gives way at the smallest tolerances.
      if (error <= Math.max(this.call.job.tolerance / MARGIN, 1e-14)) return level;
    }
    return sameColumns ? TOP : lowest;
  }

  private moveTo(level: number, { moments, error }: Attempt): void {
    const { route, call } = this;
    if (route.onGpu && level >= FIRST_ON_CPU) {
      const { tolerance } = call.job;
      const thin = "the GPU's arithmetic leaves too little margin for a stream that cannot be read again";
      route.leaveGpu(error <= tolerance ? thin : shortfall(moments.precision, error, tolerance));
    }
    this.level = level;
  }
}
