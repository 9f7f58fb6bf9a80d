import { type Matrix, upload } from 'gramian';
import { readTable } from 'gramian/io';
import { Random } from '../data/random.ts';
import { fetchSample } from '../data/samples.ts';
import { type Backend, type Context, keepLast } from '../work/context.ts';

export interface RowsKey {
  readonly data: 'penguins' | 'weather' | 'clusters';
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

async function weather({ signal }: Context): Promise<Rows> {
  const table = (await readTable(await fetchSample('weather', signal))) as Record<string, Float64Array>;
  const sources = ['precipitation', 'temp_max', 'temp_min', 'wind'];
  const columns = ['Rain (mm)', 'High (°C)', 'Low (°C)', 'Wind (m/s)'];
  const data = Float64Array.from([...table.date].flatMap((_, row) => sources.map((name) => table[name][row])));
  const groups = ['Winter', 'Spring', 'Summer', 'Autumn'];
  const groupOf = (row: number) => Math.floor(((new Date(table.date[row]).getUTCMonth() + 1) % 12) / 3);
  return { x: { data, rows: table.date.length, cols: columns.length }, columns, groups, groupOf };
}

async function clusters(rows: number, context: Context): Promise<Rows> {
  const [cols, stretch, random] = [12, 50_000, new Random(5)];
  const groups = ['A', 'B', 'C', 'D'].map((letter) => `Cluster ${letter}`);
  const vector = (size: number) => Array.from({ length: cols }, () => size * random.normal());
  const [across, up] = [vector(1), vector(1)];
  const shapes = [
    [-2, -0.6],
    [-0.7, 0.9],
    [0.7, -0.9],
    [2, 0.6],
  ].map(([a, b]) => ({
    centre: across.map((value, j) => a * value + b * up[j]),
    axis: up.map((value, j) => 0.3 * (value - b * across[j]) + 0.3 * random.normal()),
  }));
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
    const { x, ...rest } = await (data === 'clusters' ? clusters(n, context) : { penguins, weather }[data](context));
    return { ...rest, x: await upload(x, context.job('Uploading', backend)) };
  },
  ({ x }) => x.dispose(),
);
