// Smooths of the reference tables, against mgcv's at the same knots and penalty.
import { expect } from 'chai';
import { bspline, fitSmooth, predictIntervals, product, type SmoothModel, summarize } from 'gramian';
import { type Case, type Context, topic } from '../contract/case.ts';
import { load } from '../inference/on-data.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits } from '../support/expect.ts';
import fixtures from './fixtures.json' with { type: 'json' };

type Expected = Omit<typeof fixtures.skewed, 'stiffening'>;

/** mgcv's own search for λ is good to about five digits. */
async function expectAgreement({ options }: Context, model: SmoothModel, rows: unknown, expected: Expected) {
  const parts = model.basis.kind === 'join' ? model.basis.parts.map((part) => part.basis) : [model.basis];
  expectClose(
    parts.flatMap((part) => (part.kind === 'bspline' ? (part.knots as number[]) : [])),
    expected.knots.flat(),
    1e-14,
  );
  const { effectiveParameters, count, residualSumOfSquares } = model;
  expectDigits(effectiveParameters, expected.effectiveParameters, 4, 'effective parameters');
  expectDigits((residualSumOfSquares as number) / (count - effectiveParameters), expected.variance, 5, 'variance');
  const { mean, standardError } = await predictIntervals(model, rows as never, options);
  expectClose(mean, expected.mean, 1e-5, 'mean');
  expectDigits(standardError, expected.standardError, 4, 'standard error');
}

export function smoothOnData(): Case[] {
  return topic('smooths', [
    ...Object.entries(fixtures.tables).map<Case>(([name, expected]) => ({
      name: `${name} matches mgcv`,
      async run(context) {
        const { rows, fit, picked } = load(expected);
        const basis = bspline({ knots: 'quantile', count: expected.count });
        const model = await fitSmooth(rows, { ...context.options, ...fit, basis });
        await expectAgreement(context, model, picked, expected);
        const summary = summarize(model);
        const levels = summary.terms.slice(1).filter((term) => term.standardError !== null);
        expect(levels).to.have.length(expected.levels.p.length);
        for (const [at, { standardError, p }] of levels.entries()) {
          expectDigits(standardError, expected.levels.standardError[at], 4, "a level's error");
          expectDigits(Math.log(p as number), Math.log(expected.levels.p[at]), 3, 'its p');
        }
        expect(String(summary)).to.include(`Curve of ${expected.features[0]}`).and.not.include('spline');
      },
    })),
    {
      name: 'a curve for each sex of penguin matches mgcv',
      async run(context) {
        const { rows, fit, picked } = load({
          table: 'penguins',
          target: 'body_mass_g',
          features: ['flipper_length_mm', 'sex'],
        });
        const curve = { columns: 'flipper_length_mm', basis: bspline({ knots: 'quantile', count: 8 }) };
        const model = await fitSmooth(rows, {
          ...context.options,
          ...fit,
          basis: product([{ columns: 'sex' }, curve]),
        });
        expect(model.curves.map(({ name }) => name.toLowerCase())).to.deep.equal([
          'flipper_length_mm',
          'flipper_length_mm:sex=male',
        ]);
        await expectAgreement(context, model, picked, fixtures.byLevel);
      },
    },
    {
      name: 'a logarithm of a skewed x takes a stiffened penalty, and matches mgcv under that',
      async run(context) {
        const x = range(200, (k) => Math.exp(6 * Math.sin(k) ** 2));
        const y = x.map((value, k) => Math.log(value) + 0.3 * Math.sin(k * k));
        const model = await fitSmooth(x, y, { ...context.options, basis: bspline({ knots: 'quantile', count: 12 }) });
        expectDigits(model.curves[0].stiffening, fixtures.skewed.stiffening, 15);
        await expectAgreement(
          context,
          model,
          fixtures.rows.map((row) => x[row]),
          fixtures.skewed,
        );
      },
    },
  ]);
}
