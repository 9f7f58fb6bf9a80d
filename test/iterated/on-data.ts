// Iterated fits of the reference tables, against statsmodels and scikit-learn.
import { expect } from 'chai';
import {
  type Family,
  fitGlm,
  fitHuber,
  type GlmModel,
  predictIntervals,
  score,
  summarize,
  summarizeRobust,
  waldTest,
} from 'gramian';
import { type Case, topic } from '../contract/case.ts';
import { load } from '../inference/on-data.ts';
import { expectClose, expectDigits } from '../support/expect.ts';
import fixtures from './fixtures.json' with { type: 'json' };
import { termsOf } from './problems.ts';

const { level } = fixtures;

type Spec = Parameters<typeof load>[0] & { family?: string; offset?: string; alpha?: number; epsilon?: number };

function prepared(spec: Spec) {
  const { rows, fit, again, picked } = load(spec);
  return {
    rows,
    again,
    picked,
    fit: { ...fit, alpha: spec.alpha },
    glm: { family: spec.family as Family, offset: spec.offset },
  };
}

/** A software adapter is slow, so it takes the first of each kind. */
const backendsAt = (index: number): Pick<Case, 'backends'> => (index === 0 ? {} : { backends: ['cpu'] });

function glmCase([name, expected]: [string, (typeof fixtures.glms)[keyof typeof fixtures.glms]], index: number): Case {
  return {
    name: `the ${expected.case.family} fit of ${name} matches statsmodels`,
    ...backendsAt(index),
    async run({ options }) {
      const { rows, fit, glm, again, picked } = prepared(expected.case);
      const model = (await fitGlm(rows, { ...options, ...fit, ...glm })) as GlmModel;
      expectDigits(termsOf(model)[0], expected.terms, 5.5, 'terms');
      const summary = summarize(model, { level });
      const column = (field: 'standardError' | 'p' | 'lower', { terms } = summary) =>
        terms.map((term) => term[field] as number);
      expectDigits(column('standardError'), expected.standardError, 6, 'standard errors');
      expectDigits(column('lower'), expected.lower, 5, 'lower ends');
      const logged = (values: number[]) => values.map((p) => Math.log(Math.max(p, 1e-300)) - 1);
      expectDigits(logged(column('p')), logged(expected.p), 5, 'log p');
      for (const [field, value] of Object.entries(expected.measures))
        expectDigits(summary[field as 'aic'], value, 6, field);
      const wald = waldTest(summary, expected.case.features);
      expectDigits(
        [wald.f * wald.df, (summary.f as number) * summary.rank],
        [expected.wald[0], expected.wald[0]],
        5.5,
        'χ²',
      );
      expectDigits(logged([wald.p]), logged([expected.wald[1]]), 5, 'its p');
      const kinds = { HC0: { errors: 'HC0' }, cluster: { clusters: expected.clusters }, HAC: { lags: 3 } } as const;
      for (const [kind, own] of Object.entries(kinds)) {
        const robust = await summarizeRobust(model, rows, { ...options, ...again, ...own });
        expectDigits(column('standardError', robust), expected.robust[kind as 'HC0'], 5.5, kind);
      }
      const { mean, standardError, confidence } = await predictIntervals(model, picked, { ...options, level });
      expectDigits(mean, expected.intervals.mean, 5.5, 'means');
      expectDigits(standardError, expected.intervals.mean_se, 5, 'their errors');
      expectDigits(
        [...confidence.lower, ...confidence.upper],
        [...expected.intervals.mean_ci_lower, ...expected.intervals.mean_ci_upper],
        5,
        'ends',
      );
      expectDigits(
        (await score(model, rows, { ...options, ...again })).deviance,
        expected.measures.deviance,
        6,
        'score',
      );
    },
  };
}

export function iteratedOnData(): Case[] {
  return topic('iterated fits', [
    ...Object.entries(fixtures.glms).map(glmCase),
    ...Object.entries(fixtures.ridges).map<Case>(([name, expected]) => ({
      name: `the ${expected.case.family} fit of ${name} matches scikit-learn`,
      backends: ['cpu'],
      async run({ options }) {
        const { rows, fit, glm, again, picked } = prepared(expected.case);
        const model = await fitGlm(rows, { ...options, ...fit, ...glm });
        const flat = (values: Float64Array | { data: Float64Array }) => ('data' in values ? values.data : values);
        expectClose(flat(model.coefficients), expected.coefficients, 1e-6, 'coefficients');
        expectClose(flat(await model.predict(picked, options)), expected.predicted, 1e-6, 'predictions');
        const found = await score(model, rows, { ...options, ...again });
        for (const [field, value] of Object.entries(expected.score))
          expectDigits(found[field as 'count'], value, 6, field);
      },
    })),
    ...Object.entries(fixtures.hubers).map<Case>(([name, expected], index) => ({
      name: `the Huber fit of ${name} matches scikit-learn, whose solver stops at four digits`,
      ...backendsAt(index),
      async run({ options }) {
        const { rows, fit, picked } = prepared(expected.case);
        const model = await fitHuber(rows, { ...options, ...fit, epsilon: (expected.case as Spec).epsilon });
        expectDigits(model.coefficients, expected.coefficients, 3.5, 'coefficients');
        expectDigits(model.huber.scale, expected.scale, 3.5, 'scale');
        expectClose(await model.predict(picked, options), expected.predicted, 1e-4, 'predictions');
        expect(model.targetNames).to.deep.equal([expected.case.target]);
      },
    })),
  ]);
}
