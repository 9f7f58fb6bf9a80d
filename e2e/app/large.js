import { fitLinear } from 'gramian';

/** Fits y = 1 + 2·x₀ for long enough that the library tries to start its workers. Gives the last fit as JSON. */
export async function reportLarge() {
  const [rows, cols] = [50_000, 64];
  const data = new Float64Array(rows * cols).map(Math.random);
  const y = new Float64Array(rows).map((_, row) => 1 + 2 * data[row * cols]);
  let model;
  for (let round = 0; round < 10; round++)
    model = await fitLinear({ data, rows, cols }, y, { backend: 'cpu', threads: 2 });
  return JSON.stringify([model.intercept, ...model.coefficients.subarray(0, 2)]);
}
