import { expect } from 'chai';
import { fitLinear, summarize } from 'gramian';
import type { Case } from '../contract/case.ts';
import { expectDigits, expectError } from '../support/expect.ts';
import { Random } from '../support/random.ts';
import { errorsOf } from './checks.ts';
import { ExactInference } from './oracle.ts';

const LINE = { x: [1, 2, 3, 4, 5], y: [1, 3, 2, 5, 4] };

export const summaryCases: Case[] = [
  {
    name: 'a summary prints as a table',
    backends: ['cpu'],
    async run() {
      // The slope is 0.8 ± √0.12, the residual sum is 3.6 of 10, and t's 97.5% point on 3 degrees of freedom is 3.18245.
      expect(String(summarize(await fitLinear(LINE, { target: 'y' }))).split('\n')).to.deep.equal([
        'Target: y',
        'Coefficients:',
        '           Estimate  Std. Error  t value  Pr(>|t|)      2.5%  97.5%   VIF',
        'intercept  0.600000       1.149   0.5222     0.638    -3.056  4.256',
        'x          0.800000      0.3464    2.309     0.104   -0.3024  1.902  1.00',
        '---',
        "Signif. codes: '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1",
        '',
        'Rows: 5',
        'Residual standard error: 1.095 on 3 degrees of freedom',
        'R-squared: 0.6400, adjusted: 0.5200',
        'F-statistic: 5.333 on 1 and 3 DF, p-value: 0.104',
        'Log-likelihood: -6.27, AIC: 16.55, BIC: 15.77',
      ]);
    },
  },
  {
    name: 'control characters in names are printed as escapes',
    backends: ['cpu'],
    async run() {
      const [feature, target] = ['a\n\u001b[2J\u202e\u0085', 'b\r\t'];
      const summary = summarize(await fitLinear({ [feature]: LINE.x, [target]: LINE.y }, { target }));
      expect(summary.terms[1].name).to.equal(feature);
      const lines = String(summary).split('\n');
      expect(lines[0]).to.equal('Target: b\\u000d\\u0009');
      expect(lines[4]).to.match(/^a\\u000a\\u001b\[2J\\u202e\\u0085 +0\.8/);
      expect(lines[4]).to.have.lengthOf(lines[2].length);
    },
  },
  {
    name: 'several targets have a summary each',
    async run({ options }) {
      const table = { ...LINE, z: LINE.y.map((value) => -1e6 * value) };
      const summaries = summarize(await fitLinear(table, { ...options, target: ['y', 'z'] }));
      expect(summaries.map(({ target }) => target)).to.deep.equal(['y', 'z']);
      const errors = [Math.sqrt(1.32), Math.sqrt(0.12)];
      expectDigits(summaries.flatMap(errorsOf), [...errors, ...errors.map((error) => 1e6 * error)], 6);
    },
  },
  {
    name: 'only the terms that the data determine have standard errors',
    async run({ options }) {
      const random = new Random(1);
      const x = random.normalRows(30, 2);
      const y = random.linearTarget(x);
      const [intercept, , second] = new ExactInference({ x, y }).classicalErrors();
      const copied = errorsOf(
        summarize(
          await fitLinear(
            x.map(([a, b]) => [a, b, 2 * a, 0]),
            y,
            options,
          ),
        ),
      );
      expect([copied[1], copied[3], copied[4]]).to.deep.equal([null, null, null]);
      expectDigits([copied[0], copied[2]], [intercept, second], 6);
      const constant = errorsOf(
        summarize(
          await fitLinear(
            x.map((row) => [...row, 7]),
            y,
            options,
          ),
        ),
      );
      expect([constant[0], constant[3]]).to.deep.equal([null, null]);
    },
  },
  {
    name: 'a penalised fit, and one with no rows to spare, claim no statistics',
    backends: ['cpu'],
    async run() {
      const fits = {
        penalised: await fitLinear(LINE.x, LINE.y, { alpha: 1 }),
        'degrees of freedom': await fitLinear([1, 2], [1, 3]),
      };
      for (const [reason, model] of Object.entries(fits)) {
        const summary = summarize(model);
        const { name, estimate, ...statistics } = summary.terms[1];
        const { f, fP, logLikelihood, aic, bic, adjustedR2 } = summary;
        expect(new Set([...Object.values(statistics), f, fP, logLikelihood, aic, bic, adjustedR2])).to.have.keys([
          null,
        ]);
        expect(String(summary)).to.include(reason).and.not.include('Pr(');
      }
    },
  },
  {
    name: 'summarize refuses what is no model, and a level in percent',
    backends: ['cpu'],
    async run() {
      const fitting = fitLinear(LINE.x, LINE.y);
      await expectError(() => summarize(fitting as never), 'SHAPE', 'Await');
      await expectError(async () => summarize(await fitting, { level: 95 }), 'INVALID_OPTION', 'level');
    },
  },
];
