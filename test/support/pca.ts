import { expect } from 'chai';
import { type FitPcaOptions, fitPca, type PcaModel } from 'gramian';
import type { Context } from '../contract/case.ts';
import { exactPca, type PcaProblem, type PcaReference } from '../oracle/pca.ts';
import { dot, toRows } from './arrays.ts';
import { DEFAULT_TOLERANCE, expectContract, type Measurement } from './contract.ts';
import { expectWithin } from './expect.ts';

export const SOLVERS = ['auto', 'covariance', 'subspace', 'gradient'] as const;

/** Measures everything that the accuracy contract promises about a PCA. */
export function measurePca({ variances, residual, uncertainty }: PcaReference, pca: PcaModel): Measurement[] {
  const estimate = pca.diagnostics.errorEstimate + uncertainty;
  const largest = variances[0];
  return toRows(pca.components).flatMap((component, k) => {
    const variance = pca.explainedVariance[k];
    const pair = { name: `pair ${k}`, error: residual(component, variance) / (largest || 1), estimate };
    if (variances[k] <= 1e-9 * largest) return [pair];
    const error = Math.abs(variance / variances[k] - 1);
    return [
      pair,
      { name: `variance ${k}`, error, estimate: estimate + uncertainty * Math.sqrt(largest / variances[k]) },
    ];
  });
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
