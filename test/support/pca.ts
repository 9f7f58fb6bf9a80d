import { expect } from 'chai';
import { type FitPcaOptions, fitPca, type PcaModel } from 'gramian';
import type { Context } from '../contract/case.ts';
import { exactPca, type PcaProblem, type PcaReference } from '../oracle/pca.ts';
import { dot, toRows } from './arrays.ts';
import { DEFAULT_TOLERANCE, expectContract, type Measurement } from './contract.ts';
import { expectWithin } from './expect.ts';

export const SOLVERS = ['auto', 'covariance', 'subspace', 'gradient'] as const;

/** The factor by which the rank rule's threshold is only roughly defined. */
const RANK_SLACK = 10;

const gapBetween = (a: number, b: number) => Math.abs(a - b) / Math.max(a, b);

/** The error of a component's direction or of its scores, times its relative gap, which counts as at least 0.1. */
function turnOf(variances: number[], coordinates: number[], k: number): number {
  const gaps = variances.map((other) => gapBetween(other, variances[k]));
  const gap = Math.max(0.1, Math.min(1, ...gaps.filter((_, j) => j !== k)));
  const ofScores = (j: number) => Math.max(1, Math.sqrt(variances[j]) / Math.sqrt(variances[k]));
  return Math.hypot(...coordinates.map((along, j) => along * Math.min(gap, gaps[j]) * ofScores(j)));
}

/**
 * Measures everything that the accuracy contract promises about a PCA. `rounding` is the norm of any roundings that
 * the reference's data lack. They move the components above them a little, and must leave those below them alone.
 */
export function measurePca(reference: PcaReference, pca: PcaModel, rounding = 0): Measurement[] {
  const { variances, floors, uncertainty } = reference;
  const { explainedVariance, componentRemainders, scale, noiseVariance, components } = pca;
  const largest = variances[0];
  // From a component that the rank rule may drop, the exact answer is no guide. Those before it may move a little.
  const doubt = variances.findIndex((variance, k) => variance > 0 && Math.sqrt(variance) <= RANK_SLACK * floors[k]);
  const dropped = doubt < 0 ? 0 : RANK_SLACK * Math.hypot(...floors.slice(doubt));
  const measured = (name: string, error: number, variance: number, estimate = pca.diagnostics.errorEstimate) => {
    const moved = (each: number) => (Math.sqrt(each) > rounding / 1000 ? rounding / Math.sqrt(each) : 0);
    // A component is what the larger ones leave, so it shares their move to second order.
    const inherited = Math.max(0, ...variances.filter((each) => each > variance).map(moved)) ** 2;
    const leeway =
      (uncertainty * Math.sqrt(largest) + dropped) / Math.sqrt(variance || 1) + moved(variance) + inherited;
    return { name, error: Math.max(error - leeway, 0), estimate };
  };
  const measurements = toRows(components).flatMap((entries, k) => {
    const [variance, exact] = [explainedVariance[k], variances[k]];
    const pair = measured(`pair ${k}`, reference.residual(entries, variance) / (largest || 1), largest);
    if (doubt >= 0 && k >= doubt) return [pair];
    if (exact === 0) return [pair, { name: `null variance ${k}`, error: Number(variance !== 0), estimate: 0 }];
    const remainders = componentRemainders?.subarray(k * components.cols);
    const turn = turnOf(variances, reference.coordinates({ entries, remainders, scale }), k);
    return [
      pair,
      measured(`variance ${k}`, Math.abs(variance / exact - 1), exact),
      measured(`component ${k}`, turn, exact),
    ];
  });
  if (noiseVariance === null || doubt >= 0) return measurements;
  const rest = variances.slice(components.rows).reduce((sum, variance) => sum + variance, 0);
  const given = noiseVariance * (Math.min(pca.count, components.cols) - components.rows);
  return [
    ...measurements,
    measured('the noise variance', rest ? Math.abs(given / rest - 1) : Number(given !== 0), rest, 1),
  ];
}

export function expectPcaContract(reference: PcaReference, pca: PcaModel, tolerance = DEFAULT_TOLERANCE): void {
  expectContract(measurePca(reference, pca), tolerance);

  // Without these, zero vectors or one vector repeated would have small residuals too.
  const components = toRows(pca.components);
  for (const [k, component] of components.entries()) {
    const overlaps = components.map((other) => dot(component, other));
    const unit = components.map((_, j) => Number(j === k));
    expectWithin(overlaps, unit, Math.max(tolerance, 1e-13), `overlaps of component ${k}`);
    // Entries of equal size and opposite sign may differ by the fit's error.
    const margin = Math.max(...component) + Math.min(...component);
    expect(margin, `sign of component ${k}`).to.be.at.least(-10 * tolerance);
  }

  const total = reference.variances.reduce((sum, variance) => sum + variance) || 1;
  const ratios = components.map((_, k) => reference.variances[k] / total);
  expectWithin(pca.explainedVarianceRatio, ratios, 2 * tolerance, 'explainedVarianceRatio');
}

/** Fits on the backend under test, and holds the result to the accuracy contract. */
export async function checkedPca(
  context: Context,
  problem: PcaProblem,
  options: FitPcaOptions = {},
  reference = exactPca(problem),
): Promise<PcaModel> {
  const { x, ...settings } = problem;
  const pca = await fitPca(x, { ...context.options, ...settings, ...options });
  expect(pca.diagnostics.backend).to.equal(context.backend);
  if (Number.isInteger(options.components)) expect(pca.components.rows).to.equal(options.components);
  expectPcaContract(reference, pca, options.tolerance);
  return pca;
}
