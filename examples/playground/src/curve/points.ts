// The points of the curve page. x runs from −1 to 1, and every fifth row is held out.
import { upload } from 'gramian';
import { readTable } from 'gramian/io';
import { type Range, rangeOf, toCloud } from '../data/cloud.ts';
import { Random } from '../data/random.ts';
import { fetchSample } from '../data/samples.ts';
import { type Backend, type Context, keepLast } from '../work/context.ts';
import { SOURCES, type SourceName } from './choices.ts';

export interface PointsKey {
  readonly data: SourceName;
  readonly n: number;
  readonly noise: number;
  readonly seed: number;
}

const ROWS_A_STRETCH = 500_000;
const YEAR_MS = 365.2425 * 86_400_000;

class Split {
  readonly training: { x: Float64Array; y: Float64Array };
  readonly heldOut: { x: Float64Array; y: Float64Array };
  private added = 0;
  private held = 0;

  constructor(rows: number) {
    const columns = (length: number) => ({ x: new Float64Array(length), y: new Float64Array(length) });
    this.heldOut = columns(Math.floor((rows + 2) / 5));
    this.training = columns(rows - this.heldOut.x.length);
  }

  add(x: number, y: number): void {
    const isHeld = this.added++ % 5 === 2;
    const part = isHeld ? this.heldOut : this.training;
    const row = isHeld ? this.held++ : this.added - this.held - 1;
    part.x[row] = x;
    part.y[row] = y;
  }
}

async function generate(truth: (x: number) => number, { n, noise, seed }: PointsKey, context: Context) {
  const [split, random] = [new Split(n), new Random(seed)];
  const fill = (start: number, end: number) => {
    // One point in each of n equal cells, which leaves a small sample no wide gap.
    for (let row = start; row < end; row++) {
      const x = (2 * (row + random.uniform())) / n - 1;
      split.add(x, truth(x) + noise * random.normal());
    }
  };
  for (let start = 0; start < n; start += ROWS_A_STRETCH) {
    await context.pause('Generating points', start / n);
    fill(start, Math.min(start + ROWS_A_STRETCH, n));
  }
  return split;
}

async function read(key: PointsKey, context: Context): Promise<[Split, axis: Range]> {
  const source = SOURCES[key.data];
  if ('truth' in source) return [await generate(source.truth, key, context), [-1, 1]];
  context.report('Loading the sample');
  const table = await readTable(await fetchSample(source.sample, context.signal), { columns: source.columns });
  const [times, values] = source.columns.map((name) => table[name] as Float64Array);
  const years = source.dated ? times.map((ms) => 1970 + ms / YEAR_MS) : times;
  const [first, last] = rangeOf([years], 0);
  const split = new Split(years.length);
  for (const [row, year] of years.entries()) split.add((2 * (year - first)) / (last - first) - 1, values[row]);
  return [split, [first, last]];
}

const pointsOf = keepLast(async (key: PointsKey, context) => {
  const [{ training, heldOut }, axis] = await read(key, context);
  // A few points need room for the intervals around them.
  const heights = rangeOf([training.y, heldOut.y], training.y.length < 100 ? 0.2 : 0.03);
  return {
    training,
    heldOut,
    axis,
    cloud: toCloud([training, { ...heldOut, group: 1 }], { x: [-1.02, 1.02], y: heights }),
  };
});

/** The points, with copies that stay on the GPU from one fit to the next. */
export const residentPoints = keepLast(
  async ({ backend, ...key }: PointsKey & { backend: Backend }, context) => {
    const points = await pointsOf(key, context);
    const job = context.job('Uploading', backend);
    const training = await upload(points.training, job);
    const heldOut = await upload(points.heldOut, { ...job, columns: ['x'] }).catch((error) => {
      training.dispose();
      throw error;
    });
    return { ...points, resident: { training, heldOut } };
  },
  ({ resident }) => {
    resident.training.dispose();
    resident.heldOut.dispose();
  },
);
