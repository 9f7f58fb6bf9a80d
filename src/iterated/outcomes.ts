// The first reading of the targets: which classes they have, and whether they lie in their family's range.

import type { Design } from '../backend/design.js';
import { GramianError, showValue } from '../base/errors.js';
import type { RowSource } from '../precision/source.js';
import { showLabels } from '../rows/classes.js';
import { type Dataset, noRowsError } from '../rows/dataset.js';
import type { Label } from '../rows/labels.js';
import type { Table } from '../rows/table.js';
import { checkOffsets, DISTRIBUTIONS, type Distribution, type Family, faultAt, onlyOneOutcome } from './families.js';
import { eachResponse, type Responses } from './responses.js';
import { mappedSource } from './reweighting.js';

export interface Outcomes {
  /** The rows, in which a class is its place among `classes`. */
  readonly source: RowSource;
  /** In sorted order. Absent for counts, amounts and proportions. */
  readonly classes?: readonly Label[];
}

/** The dataset with the first column of y changed. */
export function withTargets(data: Dataset, change: (y: number) => number): Dataset {
  const table = data.y as Table;
  const { name, rows, cols, flat, schema, rowNumber } = table;
  const copyRows: Table['copyRows'] = (start, count, into, at) => {
    table.copyRows(start, count, into, at);
    for (const end = at + count * cols; at < end; at += cols) into[at] = change(into[at]);
  };
  return { ...data, y: { name, rows, cols, flat, schema, rowNumber, copyRows } };
}

/** `values` are those of y that stand for each class in turn. Any other is in a row that does not count. */
function recoded(source: RowSource, values: readonly number[]): RowSource {
  if (values.every((value, place) => value === place)) return source;
  const places = new Map(values.map((value, place) => [value, place]));
  // A backend knows rows that it has seen before by their dataset.
  const known = new WeakMap<Dataset, Dataset>();
  return mappedSource(source, (design): Design => {
    const data = known.get(design.data) ?? withTargets(design.data, (y) => places.get(y) ?? y * 0);
    known.set(design.data, data);
    return { ...design, data };
  });
}

/** Up to three values, which tells whether there are two. Classes come in no order, so no branch depends on a row's. */
function addDistinct({ rows, y, cols }: Responses, seen: number[]): void {
  for (let at = 0; at < rows * cols && seen.length < 3; ) {
    const [first = Number.NaN, second = first] = seen;
    while (at < rows * cols && Number(y[at] === first) | Number(y[at] === second)) at += cols;
    if (at < rows * cols) seen.push(y[at]);
  }
}

function firstNotAllowed({ rows, y, cols }: Responses, allows: Distribution['allows']): number | undefined {
  for (let at = 0; at < rows * cols; at += cols) if (!allows(y[at])) return y[at];
  return undefined;
}

/** `labels` gives the label of each code in y, once they are read. It stays empty if y holds numbers. */
export async function readOutcomes(source: RowSource, family: Family, labels: readonly Label[]): Promise<Outcomes> {
  const seen: number[] = [];
  const isSeen: boolean[] = [];
  let [count, outside]: [number, GramianError?] = [0];
  await eachResponse(source, (block, data) => {
    const { rows, y, cols } = block;
    count += rows;
    checkOffsets(block, data);
    if (family === 'multinomial' || labels.length > 0) {
      for (let at = 0; at < rows * cols; at += cols) isSeen[y[at]] ??= seen.push(y[at]) > 0;
      return;
    }
    const { allows, range } = DISTRIBUTIONS[family];
    addDistinct(block, seen);
    const stray = firstNotAllowed(block, allows);
    if (stray !== undefined) outside ??= faultAt(data, 0, stray, range);
    // Any two numbers may label the classes of a binomial target.
    if (outside && (family !== 'binomial' || seen.length > 2)) throw outside;
  });
  if (count === 0) throw noRowsError(source.design.data);
  const labelOf = (value: number) => labels[value] ?? value;
  if (family === 'poisson' && seen.length === 1 && seen[0] === 0) throw onlyOneOutcome('Every count is 0');
  const hasClasses = labels.length > 0 || outside || seen.every(Number.isInteger);
  if (family === 'poisson' || family === 'gamma' || !hasClasses) return { source };
  seen.sort((a, b) => (labelOf(a) < labelOf(b) ? -1 : 1));
  const classes = seen.map(labelOf);
  if (classes.length === 1) throw onlyOneOutcome(`Every row is of the class ${showValue(classes[0])}`);
  if (family === 'binomial' && classes.length > 2) {
    const found = `A binomial target has two classes, and this has ${classes.length}: ${showLabels(classes)}`;
    throw new GramianError('OUT_OF_RANGE', `${found}. Merge some, or use { family: 'multinomial' }.`);
  }
  if (classes.length > 20 && 2 * classes.length > count) {
    const found = `The target has ${classes.length} classes in ${count} rows, so it looks like a measurement`;
    throw new GramianError('IDENTIFIER', `${found}. Use fitLinear, or put its values in classes.`);
  }
  return { source: recoded(source, seen), classes };
}
