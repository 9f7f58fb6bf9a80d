// Fits 200,000 US flights: delay against time of day in a Gaussian basis, then a PCA of all three columns.
// Run it with `npm start`, or `npm start -- --backend webgpu`.
import { parseArgs } from 'node:util';
import { type FitLinearOptions, fitLinear, fitPca, gaussian } from 'gramian';
import { loadFlights } from '../scripts/flights.ts';

const { values } = parseArgs({ options: { backend: { type: 'string', default: 'auto' } } });
const backend = values.backend as FitLinearOptions['backend'];

interface Fitted {
  diagnostics: { backend: string; adapter?: string; precision: string; errorEstimate: number; fallback?: string };
}

/** Runs a fit, and prints where it ran and how long it took. */
async function timed<Result extends Fitted>(title: string, job: () => Promise<Result>): Promise<Result> {
  const start = performance.now();
  const result = await job();
  const elapsed = Math.round(performance.now() - start);
  const { backend, adapter, precision, errorEstimate, fallback } = result.diagnostics;
  const place = adapter ? `${backend} (${adapter})` : backend;
  console.log(`\n${title}`);
  console.log(`${elapsed} ms on ${place}, precision ${precision}, estimated error ${errorEstimate.toExponential(0)}`);
  if (fallback) console.log(fallback);
  return result;
}

const flights = loadFlights();
console.log(`${flights.length.toLocaleString('en-US')} flights`);

const time = Float64Array.from(flights, (flight) => flight.time);
const delay = Float64Array.from(flights, (flight) => flight.delay);
const width = 1.5;
const centers = Array.from({ length: 17 }, (_, index) => index * width);
const model = await timed(`Delay against time of day, in ${centers.length} Gaussians`, () =>
  fitLinear(time, delay, { basis: gaussian({ centers, width }), backend }),
);
console.log(`R² ${model.r2.toFixed(4)}`);
const hours = Array.from({ length: 9 }, (_, index) => 6 + 2 * index);
for (const [index, minutes] of (await model.predict(hours)).entries()) {
  const bar = '█'.repeat(Math.max(0, Math.round(minutes)));
  console.log(`${String(hours[index]).padStart(4)}:00 ${minutes.toFixed(1).padStart(6)} min ${bar}`);
}

const columns = ['delay', 'distance', 'time'] as const;
const table = flights.map((flight) => columns.map((name) => flight[name]));
const pca = await timed('Principal components of the scaled columns', () => fitPca(table, { scale: true, backend }));
console.log(['variance', ...columns].map((heading) => heading.padStart(10)).join(''));
for (const [k, ratio] of pca.explainedVarianceRatio.entries()) {
  const loadings = Array.from(pca.components.data.subarray(k * columns.length, (k + 1) * columns.length));
  const cells = [`${(100 * ratio).toFixed(1)}%`, ...loadings.map((loading) => loading.toFixed(4))];
  console.log(cells.map((cell) => cell.padStart(10)).join(''));
}
