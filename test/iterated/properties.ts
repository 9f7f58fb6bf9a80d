// Seeded hard draws of the iterated fits: offsets, weights, mixed units, rare levels and near separation.
import { expect } from 'chai';
import { fitGlm, fitHuber, GramianError } from 'gramian';
import type { Case, Context } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { Random } from '../support/random.ts';
import type { IteratedProblem } from './oracle.ts';
import { expectHuberOptimum, expectOptimum, targetDraw } from './problems.ts';

type Family = IteratedProblem['family'];

/** The problem with its categories expanded, and the same rows as a table. */
function hardProblem(family: Family, seed: number) {
  const random = new Random(seed);
  const pick = <T>(...choices: T[]) => choices[random.integer(choices.length)];
  const [rows, cols, classes] = [pick(40, 70, 120), pick(1, 2, 3), family === 'multinomial' ? 3 : 1];
  const intercept = pick(true, true, true, false);
  // A strong signal leaves only a few rows on the wrong side, or counts that span many powers of ten.
  const strength = pick(0.5, 2, family === 'binomial' || family === 'multinomial' ? 12 : 4);
  const standard = random.mix(random.normalRows(rows, cols), pick(1, 1, 30, 1e4));
  const [units, origins] = [
    range(cols, () => 10 ** pick(0, 0, -6, 9)),
    range(cols, () => (intercept ? pick(0, 0, 1e5) : 0)),
  ];
  const numbers = standard.map((row) => row.map((value, j) => (value + origins[j]) * units[j]));
  const levels = intercept && pick(true, false) ? range(rows, (i) => (i < 3 ? 'rare' : pick('a', 'b'))) : undefined;
  const offset =
    classes === 1 && family !== 'huber' && pick(true, false) ? range(rows, () => random.uniform(-4, 2)) : undefined;
  const weights = pick(true, false, false) ? range(rows, () => 10 ** random.uniform(-2, 2)) : undefined;
  const slopes = random.normalRows(classes, cols);
  const y = standard.map((row, i) => {
    const etas = slopes.map((w) => row.reduce((sum, value, j) => sum + strength * w[j] * value, offset?.[i] ?? 0));
    // The rare level has every outcome, so that it is not separated.
    return i < 3 && family.endsWith('nomial') ? i % Math.max(classes, 2) : targetDraw(random, family, etas);
  });
  const x = numbers.map((row, i) => (levels ? [...row, Number(levels[i] === 'b'), Number(levels[i] === 'rare')] : row));
  const alpha = pick(0, 0, 1e-3, 2);
  const table = numbers.map((row, i) => ({ ...row, ...(levels && { level: levels[i] }) })) as unknown as Record<
    string,
    number
  >[];
  const problem: IteratedProblem = { family, x, y, weights, offset, alpha, intercept };
  return { problem, table, options: { weights, alpha, intercept } };
}

/** Whether it was fitted. */
async function glmTrial(family: Exclude<Family, 'huber'>, seed: number, { options: backend }: Context) {
  const { problem, table, options } = hardProblem(family, seed);
  const refit = (alpha: number) =>
    fitGlm(table, problem.y, { ...backend, ...options, family, offset: problem.offset, alpha });
  try {
    await expectOptimum(problem, await refit(options.alpha), table);
    return true;
  } catch (error) {
    if (!(error instanceof GramianError && error.code === 'SEPARATED' && options.alpha === 0)) throw error;
    return false;
  }
}

async function huberTrial(seed: number, { options: backend }: Context) {
  const { problem, table, options } = hardProblem('huber', seed);
  const model = await fitHuber(table, problem.y, { ...backend, ...options });
  // A few heavy rows can fit exactly. The objective then has a corner at its optimum, which Newton's method cannot take.
  if (model.huber.scale < 1e-7) return false;
  expectHuberOptimum(problem, model);
  return true;
}

/** Draws that long sweeps found: flat directions, separation that rounding hides, huge counts, and heavy rows. */
const HARD_SEEDS = { multinomial: [131, 154, 164, 9059, 9113, 9375, 9387], poisson: [179, 198, 7015, 7030] };

export const hardIteratedCases = Object.entries(HARD_SEEDS).map<Case>(([family, seeds]) => ({
  name: `hard ${family} fits reach the exact optimum, where it has one`,
  backends: family === 'poisson' ? undefined : ['cpu'],
  async run(context) {
    for (const seed of seeds) expect(await glmTrial(family as 'poisson', seed, context)).to.equal(seed !== 131);
  },
}));

export function iteratedProperties(times = 1, firstSeed = 0): Case[] {
  return (['binomial', 'multinomial', 'poisson', 'gamma', 'huber'] as const).map((family) => ({
    name: `${family} fits reach the exact optimum, where it has one`,
    async run(context) {
      const runs = times * (context.backend === 'cpu' ? 16 : 2);
      let fitted = 0;
      for (const seed of range(runs, (i) => firstSeed + i)) {
        fitted += Number(
          await (family === 'huber' ? huberTrial(seed, context) : glmTrial(family, seed, context)).catch((error) => {
            throw new Error(`With seed ${seed}: ${error.message}`, { cause: error });
          }),
        );
      }
      expect(fitted, 'draws that were fitted').to.be.at.least(Math.floor(0.8 * runs));
    },
  }));
}
