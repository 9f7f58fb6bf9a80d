// Wald's test that some terms, or some combinations of them, are all 0.

import { GramianError, showValue } from '../../base/errors.js';
import { finish } from '../../base/steps.js';
import type { Basis } from '../../basis/basis.js';
import { factorsOf, interactionsOf, sectionsOf } from '../../basis/join-program.js';
import { addScaled, dot, norm, rowOf, scaleInPlace } from '../../linalg/dense.js';
import type { RowsInput, VectorInput } from '../../rows/matrix.js';
import { inputNames, sourceColumns } from '../../rows/schema.js';
import { readFinite, toTable } from '../../rows/table.js';
import type { AnyLinearModel } from '../model.js';
import { meatAlong, waldStatistic } from './covariance.js';
import { upperTail } from './distributions.js';
import { type Summary, sourceOf, testDfOf } from './summary.js';

export interface WaldTest {
  /** Wald's statistic over `df`. */
  readonly f: number;
  /** The independent restrictions that were tested, which are the first degrees of freedom of `f`. */
  readonly df: number;
  /** Its second degrees of freedom. */
  readonly residualDf: number;
  readonly p: number;
}

/** A row that keeps less than this share of its length beside the earlier ones depends on them. */
const DEPENDENT = 1e-12;
/** The same share for their loadings, under which the rounding of the estimates could show in the test. */
const RESOLVED = 1e-9;

/** The columns of x that each basis function reads. */
function inputsByFunction(basis: Basis, inputs: readonly number[], count: number): (readonly number[])[] {
  const sections = basis.kind === 'join' ? sectionsOf(basis) : [{ basis, inputs, start: 0, count }];
  const functions = [
    ...sections.flatMap(factorsOf).map((own) => [own]),
    ...(basis.kind === 'join' ? interactionsOf(basis) : []),
  ];
  return functions.map((factors) => factors.flatMap((factor) => factor.inputs));
}

/** The places among a summary's terms of those that read a column, less any that are 0 in every row. */
function termsOfColumn({ predictor, hasIntercept, inference }: AnyLinearModel, name: string): number[] {
  const { basis, inputs, schema, shift } = predictor;
  const columns = schema ? sourceColumns(schema).map((column) => column.name) : inputNames(undefined, inputs);
  return inputsByFunction(basis, [...columns.keys()], shift.length).flatMap((read, j) =>
    inference.deviation[j] > 0 && read.some((input) => columns[input] === name) ? j + Number(hasIntercept) : [],
  );
}

function contrastsOf({ terms }: Summary, model: AnyLinearModel, hypothesis: unknown): Float64Array[] {
  const listed = typeof hypothesis === 'string' ? [hypothesis] : hypothesis;
  if (Array.isArray(listed) && typeof listed[0] === 'string') {
    const places = listed.flatMap((name) => {
      const term = terms.findIndex((each) => each.name === name);
      const found = term >= 0 ? [term] : termsOfColumn(model, name);
      if (found.length > 0) return found;
      const known = `${terms
        .slice(0, 12)
        .map((each) => showValue(each.name))
        .join(', ')}${terms.length > 12 ? ', …' : ''}`;
      throw new GramianError(
        'COLUMN',
        `waldTest: ${showValue(name)} is no term, nor a column behind one. The terms are ${known}.`,
      );
    });
    return [...new Set(places)].map((place) => Float64Array.from(terms, (_, j) => Number(j === place)));
  }
  const table = toTable('contrasts', listed);
  const cols = table.flat ? table.rows : table.cols;
  if (cols !== terms.length) {
    const order = model.hasIntercept ? ', with the intercept first' : '';
    throw new GramianError(
      'SHAPE',
      `waldTest: a contrast has ${cols} values, but there are ${terms.length} terms${order}.`,
    );
  }
  const values = readFinite(table);
  return Array.from({ length: values.length / cols }, (_, index) => rowOf(values, index, cols));
}

/**
 * Makes the first `size` entries of the rows orthonormal, in place, and carries any further ones along.
 * Returns the share of its length that each row kept. One that keeps too little is left out of the later ones.
 */
function orthonormalize(rows: readonly Float64Array[], size: number): number[] {
  const done: Float64Array[] = [];
  return rows.map((row) => {
    const head = row.subarray(0, size);
    const before = norm(head);
    // Where much cancels, a second round takes out what the rounding of the first left.
    for (let round = 0; round === 0 || (round === 1 && norm(head) < before / 4); round++) {
      for (const earlier of done) {
        const along = dot(head, earlier);
        if (along !== 0) addScaled(row, earlier, -along);
      }
    }
    const after = norm(head);
    if (after > DEPENDENT * before) done.push(scaleInPlace(row, 1 / after));
    return before && after / before;
  });
}

/**
 * Tests that some terms are all 0, under the summary's own errors. A name is that of a term, or else of a column, which
 * stands for every term that reads it. A matrix R, with a column for each term, tests that R·estimates is 0.
 */
export function waldTest(summary: Summary, hypothesis: string | readonly string[] | RowsInput | VectorInput): WaldTest {
  const { model, covariance } = sourceOf(summary);
  const { terms, notes } = summary;
  const unsupported = (cause: string) => new GramianError('UNSUPPORTED', [`waldTest: ${cause}`, ...notes].join(' '));
  const given = contrastsOf(summary, model, hypothesis);
  const lacking = terms.find((term, j) => term.standardError === null && given.some((row) => row[j] !== 0));
  if (lacking || !covariance) throw unsupported(`${showValue((lacking ?? terms[0]).name)} has no standard error.`);
  const { loadings, scale, meat, typical } = covariance;
  const lengths = loadings.map((row) => (row ? norm(row) : 0));
  const kept = orthonormalize(
    given.map((row) => row.map((value, j) => value * lengths[j])),
    terms.length,
  );
  const contrasts = given.filter((_, index) => kept[index] > DEPENDENT);
  const df = contrasts.length;
  if (df === 0) throw new GramianError('SHAPE', 'waldTest needs a term, or a contrast that is not all 0.');

  // Each contrast as its loadings and then its estimate.
  const size = loadings.find(Boolean)?.length as number;
  const rows = contrasts.map((contrast) => {
    const row = new Float64Array(size + 1);
    for (const [j, factor] of contrast.entries()) {
      if (factor === 0) continue;
      addScaled(row.subarray(0, size), loadings[j] as Float64Array, factor);
      row[size] += factor * terms[j].estimate;
    }
    return row;
  });
  if (Math.min(...orthonormalize(rows, size)) < RESOLVED)
    throw new GramianError(
      'ACCURACY',
      'waldTest: these estimates are too closely correlated to test. Centre x, or test fewer.',
    );
  const effects = Float64Array.from(rows, (row) => row[size] / scale);
  const along = finish(
    meatAlong(
      rows.map((row) => row.subarray(0, size)),
      meat,
    ),
  );
  const f = scale > 0 ? finish(waldStatistic(along, df, df, effects, typical)) : null;
  if (f === null) throw unsupported('the covariance of these terms is singular.');
  const residualDf = testDfOf(summary);
  return { f, df, residualDf, p: upperTail(f, df, residualDf) };
}
