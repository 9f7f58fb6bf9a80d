import { type Matrix, upload } from 'gramian';
import { readTable } from 'gramian/io';
import { Random } from '../data/random.ts';
import { fetchSample } from '../data/samples.ts';
import { type Backend, type Context, keepLast } from '../work/context.ts';

export interface RowsKey {
  readonly data: 'penguins' | 'hours' | 'clusters';
  /** Of generated data. */
  readonly n: number;
  readonly backend: Backend;
}

interface Rows {
  readonly x: Matrix<Float64Array>;
  readonly columns: string[];
  /** For colour only. */
  readonly groups: string[];
  groupOf(row: number): number;
}

async function penguins({ signal }: Context): Promise<Rows> {
  const columns = ['Beak Length (mm)', 'Beak Depth (mm)', 'Flipper Length (mm)', 'Body Mass (g)'];
  const all: Record<string, number>[] = JSON.parse(await (await fetchSample('penguins', signal)).text());
  const birds = all.filter((bird) => columns.every((name) => bird[name] !== null));
  const groups = [...new Set(birds.map((bird) => String(bird.Species)))];
  const data = Float64Array.from(birds.flatMap((bird) => columns.map((name) => bird[name])));
  const groupOf = (row: number) => groups.indexOf(String(birds[row].Species));
  return { x: { data, rows: birds.length, cols: columns.length }, columns, groups, groupOf };
}

/** A row is a day, and a column an hour. */
async function hours({ signal }: Context): Promise<Rows> {
  const table = await readTable(await fetchSample('hours', signal), { columns: ['temperature'] });
  // The first day lacks its first hour.
  const data = (table.temperature as Float64Array).slice(23);
  const columns = Array.from({ length: 24 }, (_, hour) => `${hour}:00`);
  const groups = ['January to March', 'April to June', 'July to September', 'October to December'];
  const groupOf = (row: number) => Math.floor(new Date(Date.UTC(2010, 0, row + 2)).getUTCMonth() / 3);
  return { x: { data, rows: data.length / 24, cols: 24 }, columns, groups, groupOf };
}

async function clusters(rows: number, context: Context): Promise<Rows> {
  const [cols, stretch, random] = [12, 50_000, new Random(5)];
  const groups = ['A', 'B', 'C', 'D'].map((letter) => `Cluster ${letter}`);
  const vector = (size: number) => Array.from({ length: cols }, () => size * random.normal());
  const shapes = groups.map(() => ({ centre: vector(1), axis: vector(0.6) }));
  const data = new Float64Array(rows * cols);
  const groupOf = (row: number) => row % groups.length;
  for (let row = 0; row < rows; row++) {
    if (row % stretch === 0) await context.pause('Generating rows', row / rows);
    const [{ centre, axis }, along] = [shapes[groupOf(row)], random.normal()];
    for (let j = 0; j < cols; j++) data[row * cols + j] = centre[j] + along * axis[j] + 0.5 * random.normal();
  }
  return { x: { data, rows, cols }, columns: Array.from({ length: cols }, (_, j) => `x${j}`), groups, groupOf };
}

export const residentRows = keepLast(
  async ({ data, n, backend }: RowsKey, context) => {
    context.report('Loading');
    const { x, ...rest } = await (data === 'clusters' ? clusters(n, context) : { penguins, hours }[data](context));
    return { ...rest, x: await upload(x, context.job('Uploading', backend)) };
  },
  ({ x }) => x.dispose(),
);
