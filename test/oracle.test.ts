// The oracle judges the library, so it is checked here against answers that are known without either.
import { expect, test } from 'vitest';
import { exactDesign } from './oracle/design.ts';
import { ExactLeastSquares, exactSumOfSquares } from './oracle/least-squares.ts';
import { coefficientError, fittedValueError, interceptError, residualSumError } from './oracle/linear-errors.ts';
import { exactPca, svdPca } from './oracle/pca.ts';
import { exp, mul, ONE, POINT, real, sqrt, toNumber } from './oracle/real.ts';
import { asColumn } from './support/arrays.ts';
import { Random } from './support/random.ts';

const line = { x: asColumn([1, 2, 3, 4, 5]), y: [1, 3, 2, 5, 4] };
const closeTo = (values: number[]) => values.map((value) => expect.closeTo(value, 12));

test('every float64 survives a round trip', () => {
  const values = [0, 0.1, -1 / 3, Number.MIN_VALUE, -1e-300, Number.MAX_VALUE];
  expect(values.map((value) => toNumber(real(value)))).toEqual(values);
});

test('exp and sqrt have 40 digits', () => {
  const decimals = (value: bigint) => String((value * 10n ** 40n) >> POINT);
  expect(decimals(exp(ONE))).toBe('27182818284590452353602874713526624977572');
  expect(decimals(mul(exp(real(-300.5)), exp(real(301.5))))).toBe(decimals(exp(ONE)));
  expect(decimals(sqrt(2n * ONE))).toBe('14142135623730950488016887242096980785696');
});

test('bases follow their formulas', () => {
  const row = (...call: Parameters<typeof exactDesign>) => exactDesign(...call)[0].map(toNumber);
  expect(row([[3]], { kind: 'polynomial', degree: 3 })).toEqual([3, 9, 27]);
  expect(row([[1, 2]], { kind: 'gaussian', centers: [[4, 6]], width: 5 })).toEqual(closeTo([Math.exp(-0.5)]));
  expect(row([[2 * Math.log(3)]], { kind: 'sigmoid', centers: [0], width: 2 })).toEqual(closeTo([0.75]));
});

test('a weight of two is a repeated row, and ridge shrinks the slope by Sxx / (Sxx + α)', () => {
  const slope = (problem: object) => toNumber(new ExactLeastSquares({ ...line, ...problem }).solve().coefficients[0]);
  expect(slope({})).toBe(0.8);
  expect(slope({ alpha: 10 })).toBe(0.4);
  expect(slope({ weights: [2, 1, 1, 1, 1] })).toBe(slope({ x: [[1], ...line.x], y: [1, ...line.y] }));
});

test('a polynomial far from zero is recovered exactly', () => {
  const x = [0, 1, 2, 3, 4].map((k) => 2 ** 40 + k);
  const oracle = new ExactLeastSquares({
    x: asColumn(x),
    y: [0, 1, 8, 27, 64],
    basis: { kind: 'polynomial', degree: 3 },
  });
  expect(oracle.solve().coefficients.map(toNumber)).toEqual([3 * 2 ** 80, -3 * 2 ** 40, 1]);
});

test('the minimum-norm answer splits a slope in proportion to the units', () => {
  const oracle = new ExactLeastSquares({ x: line.x.map(([value]) => [value, 2 * value]), y: [5, 10, 15, 20, 25] });
  expect(oracle.minimumNorm([1]).coefficients.map(toNumber)).toEqual([1, 2]);
  expect(oracle.lostDirection(1, [1]).length).toBeLessThan(1e-100);
});

test('a wrong answer is measured as the contract defines', () => {
  const oracle = new ExactLeastSquares(line);
  const solution = oracle.solve();
  // Both x and y have a deviation of √2, and x has a mean of 3.
  const errors = [
    coefficientError(oracle, solution, [0.81]),
    interceptError(oracle, solution, 0.7),
    fittedValueError(oracle, solution, [1.5, 2.3, 3.1, 3.9, 4.7]),
    residualSumError(oracle, solution, 3.636),
  ];
  expect(errors).toEqual(closeTo([0.01, 0.1 / (Math.SQRT2 + 3), 0.1 / Math.SQRT2, 0.01]));
});

test('the sum of squares at zero is half of Σy², with the gradient −Φᵀy', () => {
  expect(exactSumOfSquares(line, [0, 0])).toMatchObject({ error: 27.5, gradient: [-15, -53] });
});

test('both PCA oracles find a planted spectrum, and agree on a residual', () => {
  const x = new Random(1).rowsWithSpectrum(20, 4, [5, 2, 2]);
  const [exact, svd] = [exactPca({ x }), svdPca({ x })];
  expect(exact.variances).toEqual(closeTo([5, 2, 2, 0]));
  expect(svd.variances).toEqual(closeTo([5, 2, 2, 0]));
  expect(exact.residual([1, 0, 0, 0], 3)).toBeCloseTo(svd.residual([1, 0, 0, 0], 3), 12);
});

test('both PCA oracles treat weights, scales and uncentred rows alike', () => {
  const x = new Random(2).normalRows(9, 3).map((row) => row.map((value, j) => 2 + value * 3 ** j));
  const weights = x.map((_, row) => row % 4);
  for (const settings of [{ weights }, { weights, scale: true }, { center: false }, { center: false, scale: true }])
    expect(svdPca({ x, ...settings }).variances).toEqual(closeTo(exactPca({ x, ...settings }).variances));
});
