import { SPARE_ROWS } from '../rows/stager.js';
import type { Workspace } from '../simd/workspace.js';
import type { Evaluate, Evaluation } from './program.js';

/** Copies the given columns of rows of `cols` values to consecutive columns, neighbours together. */
function gatherer({ kernels }: Workspace, columns: readonly number[], cols: number) {
  return (from: number, rows: number, to: number, toRow: number) => {
    for (let i = 0, run = 1; i < columns.length; i += run) {
      for (run = 1; i + run < columns.length && columns[i + run] === columns[i] + run; ) run++;
      kernels.copyColumns(from + columns[i] * 8, cols * 8, to + i * 8, toRow, rows, run);
    }
  };
}

/** Each section's columns are gathered, and its functions are copied to their place in the row. */
const bindSections: typeof bindProgram = ({ count, sections = [], products }, space, inputs, capacity, wide) => {
  const allocate = (cols: number) => space.allocate((capacity + SPARE_ROWS) * cols);
  let end = 0;
  const steps = sections.map(({ inputs: own, evaluation }): Evaluate => {
    const [start, cols] = [end * 8, evaluation?.count ?? own.length];
    end += cols;
    const gather = gatherer(space, own, inputs);
    if (!evaluation) return (x, rows, to) => gather(x, rows, to + start, count * 8);
    const evaluate = bindProgram(evaluation, space, own.length, capacity, wide);
    const [gathered, values] = [allocate(own.length), allocate(cols)];
    const valuesLo = wide ? allocate(cols) - values : 0;
    return (x, rows, to, lo) => {
      gather(x, rows, gathered, own.length * 8);
      evaluate(gathered, rows, values, valuesLo);
      space.kernels.copyColumns(values, cols * 8, to + start, count * 8, rows, cols);
      if (wide) space.kernels.copyColumns(values + valuesLo, cols * 8, to + lo + start, count * 8, rows, cols);
    };
  });
  if (products) {
    const integers = products.flatMap((factors) => [factors.length, ...factors]);
    const address = space.allocate(integers.length);
    new Int32Array(space.f64.buffer, address).set(integers);
    steps.push((x, rows, to, lo) =>
      space.kernels.interactions(x, inputs * 8, to, count * 8, wide ? lo : 0, rows, end, address),
    );
  }
  return (x, rows, to, lo) => {
    if (wide) space.clear(to + lo, rows * count);
    for (const step of steps) step(x, rows, to, lo);
  };
};

/** Readies a basis to run in a workspace, on up to `capacity` rows at a time. */
export function bindProgram(
  program: Evaluation,
  space: Workspace,
  inputs: number,
  capacity: number,
  wide: boolean,
): Evaluate {
  if (program.sections) return bindSections(program, space, inputs, capacity, wide);
  if (program.bind) return program.bind(space, inputs, capacity, wide);
  const { count, kernel: name } = program as Required<Evaluation>;
  const kernel = space.kernels[wide ? (`${name}Wide` as const) : name];
  const [parameters, table] = [program.parameters, program.table].map((values) => (values ? space.copyIn(values) : 0));
  return (x, rows, to, lo) => kernel(x, rows, inputs, count, parameters, table, to, lo);
}
