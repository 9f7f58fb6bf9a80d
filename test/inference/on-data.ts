// Inference on the reference tables against statsmodels and scikit-learn, and on NIST's sets against exact arithmetic.
import { expect } from 'chai';
import {
  fitBayesianLinear,
  fitLinear,
  leverage,
  polynomial,
  predictIntervals,
  residuals,
  type Summary,
  score,
  summarize,
  summarizeRobust,
  waldTest,
} from 'gramian';
import { inferSchema, initParser } from 'udsv';
import { type Case, topic } from '../contract/case.ts';
import { readNistSets } from '../data/nist.ts';
import { readReference } from '../data/sources.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits, expectWithin } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import { expectExactInference } from './checks.ts';
import fixtures from './fixtures.json' with { type: 'json' };

const { level, rows: ROWS } = fixtures;

interface Spec {
  table: string;
  target: string;
  features: string[];
  weights?: string;
  intercept?: boolean;
  degree?: number;
}

export function load({ table, target, features, weights, intercept, degree }: Spec) {
  const text = readReference(`tables/${table}.csv`).replace(/^Land-Ocean.*\n/, '');
  const cell = (value: string) =>
    /^(NA|\*+)$/.test(value) ? null : Number.isNaN(Number(value)) ? value : Number(value);
  const rows = initParser(inferSchema(text))
    .stringObjs<Record<string, string>>(text)
    .map((row) => Object.fromEntries(Object.entries(row).map(([name, value]) => [name, cell(value)])));
  const complete = range(rows.length, (i) => i).filter((i) => [target, ...features].every((c) => rows[i][c] !== null));
  const again = { weights, missing: 'drop' } as const;
  const fit = { ...again, target, features, intercept, basis: degree ? polynomial({ degree }) : undefined };
  const places = ROWS.map((row) => complete[row]);
  return { rows, fit, again, complete, places, picked: places.map((place) => rows[place]) };
}

function expectTests(summary: Summary, expected: typeof fixtures.cases.mtcars.classical, digits: number): void {
  const { terms, errors } = summary;
  const column = (field: 'standardError' | 't' | 'p' | 'lower' | 'upper') => terms.map((term) => term[field]);
  expectDigits(column('standardError'), expected.standardError, digits, `${errors} standard errors`);
  expectDigits(summary.f, expected.f, digits - 0.5, `${errors} F`);
  expectClose(column('t'), expected.t, 10 ** -digits, `${errors} t`);
  for (const [j, term] of terms.entries()) {
    expectClose([term.lower, term.upper], [expected.lower[j], expected.upper[j]], 10 ** -digits, term.name);
  }
  // A tail magnifies the error of its statistic, and its logarithm does not.
  const logs = (values: (number | null)[]) => values.map((p) => Math.log(p ?? Number.NaN));
  expectClose(logs([...column('p'), summary.fP]), logs([...expected.p, expected.fP]), 10 ** -digits, `${errors} p`);
}

function tableCases([name, expected]: [string, (typeof fixtures.cases)[keyof typeof fixtures.cases]]): Case[] {
  return [
    {
      name: `${name} has the summary, robust errors, residuals, leverage and intervals of statsmodels`,
      async run({ backend, options }) {
        const digits = backend === 'cpu' ? 8 : 6;
        const { rows, fit, again, places, picked } = load(expected.case);
        const model = await fitLinear(rows, { ...options, ...fit });
        const summary = summarize(model, { level });
        expectTests(summary, expected.classical, digits);
        for (const [field, value] of Object.entries(expected.measures)) {
          expectDigits(summary[field as 'aic'], value, digits, field);
        }
        const factors = summary.terms.slice(Number(model.hasIntercept)).map((term) => term.vif);
        expectDigits(factors, expected.vif, digits, 'VIF');

        const kinds = backend === 'cpu' ? (['HC0', 'HC1', 'HC2', 'HC3'] as const) : (['HC3'] as const);
        for (const errors of kinds) {
          const robust = await summarizeRobust(model, rows, { ...options, ...again, errors, level });
          expectTests(robust, expected.robust[errors], digits);
        }
        const at = (values: Float64Array) => places.map((place) => values[place]);
        const deviation = Math.sqrt(model.totalSumOfSquares / model.count);
        const found = await residuals(model, rows, { ...options, ...again });
        expectWithin(at(found), expected.residuals, deviation * 10 ** -digits, 'residuals');
        expect(found.filter(Number.isNaN)).to.have.lengthOf(model.diagnostics.droppedRows);
        expectDigits(at(await leverage(model, rows, { ...options, ...again })), expected.leverage, digits, 'leverage');

        const { mean, standardError, confidence, prediction } = await predictIntervals(model, picked, {
          ...options,
          level,
          weights: again.weights,
        });
        const { intervals } = expected;
        expectDigits(standardError, intervals.mean_se, digits, 'standard errors of the mean');
        expectWithin(
          [mean, confidence.lower, confidence.upper, prediction.lower, prediction.upper].flatMap((each) => [...each]),
          (['mean', 'mean_ci_lower', 'mean_ci_upper', 'obs_ci_lower', 'obs_ci_upper'] as const).flatMap(
            (key) => intervals[key],
          ),
          2 * deviation * 10 ** -digits,
          'intervals',
        );
      },
    },
    {
      name: `${name} has the clustered and HAC errors, covariances and Wald tests of statsmodels`,
      backends: name === 'penguins' ? undefined : ['cpu'],
      async run({ backend, options }) {
        const digits = backend === 'cpu' ? 8 : 6;
        const { rows, fit, again } = load(expected.case);
        const { clusters, lags, contrasts, kinds } = expected.correlated;
        const model = await fitLinear(rows, { ...options, ...fit });
        const robust = (own: object) => summarizeRobust(model, rows, { ...options, ...again, level, ...own });
        const summaries = [
          [summarize(model, { level }), kinds.nonrobust],
          [await robust({}), kinds.HC3],
          [await robust({ errors: 'cluster', clusters }), kinds.cluster],
          [await robust({ errors: 'HAC', lags }), kinds.HAC],
        ] as const;
        for (const [summary, { covarianceRow, wald, ...tests }] of summaries) {
          expectTests(summary, tests, digits);
          const scaled = (row: ArrayLike<number>) => tests.standardError.map((error, j) => row[j] / error);
          const lastRow = summary.covariance?.data.subarray(-covarianceRow.length) ?? [];
          expectClose(scaled(lastRow), scaled(covarianceRow), 4 * 10 ** -digits, `${summary.errors} covariance`);
          const { f, p, ...degrees } = waldTest(summary, contrasts);
          expect(degrees).to.deep.equal({ df: wald.df, residualDf: wald.residualDf });
          expectDigits([f, Math.log(p)], [wald.f, Math.log(wald.p)], digits - 1, `${summary.errors} Wald`);
          expectDigits(waldTest(summary, fit.basis ? model.featureNames : fit.features).f, tests.f, digits - 1);
        }
      },
    },
    {
      name: `${name} has the held-out scores of scikit-learn`,
      async run({ backend, options }) {
        const { rows, fit, again, complete } = load(expected.case);
        const [even, odd] = [0, 1].map((half) => complete.filter((_, i) => i % 2 === half).map((row) => rows[row]));
        const { count, r2, rmse, mae } = await score(await fitLinear(even, fit), odd, { ...options, ...again });
        expect(count).to.equal(odd.length);
        expectDigits([r2, rmse, mae], Object.values(expected.heldOut), backend === 'cpu' ? 8 : 5.5);
      },
    },
    {
      name: `${name} has the Bayesian fit of scikit-learn`,
      async run({ backend, options }) {
        const digits = backend === 'cpu' ? 8 : 6;
        const { rows, fit, picked } = load(expected.case);
        const model = await fitBayesianLinear(rows, { ...options, ...fit });
        const { noisePrecision, priorPrecision, score, covariance } = model.posterior;
        const { terms, precisions, variances, covarianceRow, ...rest } = expected.bayesian;
        expectDigits(termsOf(model).slice(-variances.length), terms.slice(1), digits - 0.5, 'coefficients');
        expectDigits(
          [model.intercept, noisePrecision, priorPrecision, score],
          [terms[0], ...precisions, rest.score],
          digits,
        );
        expectDigits(
          range(covariance.rows, (j) => covariance.data[j * (covariance.cols + 1)]),
          variances,
          digits,
        );
        expectClose(covariance.data.subarray(0, covariance.cols), covarianceRow, 10 ** -digits, 'covariance');
        const { mean, predictionSd } = await predictIntervals(model, picked, options);
        expectClose(mean, rest.mean, 10 ** -digits, 'mean');
        expectDigits(predictionSd, rest.predictionSd, digits, 'predictive deviation');
      },
    },
  ];
}

export function inferenceOnData(): Case[] {
  const hard = readNistSets().filter(({ name }) => ['Filip', 'Longley', 'Pontius'].includes(name));
  return topic('inference', [
    ...Object.entries(fixtures.cases).flatMap(tableCases),
    ...hard.map<Case>(({ name, problem }) => ({
      name: `NIST ${name} has exact robust errors, leverage and intervals`,
      run: (context) => expectExactInference(context, problem),
    })),
  ]);
}
