// The library's features by their flags. Expected values are worked by hand unless a test says otherwise.
import { mkdirSync, readFileSync } from 'node:fs';
import { tableFromIPC } from 'apache-arrow';
import Papa from 'papaparse';
import { beforeAll, describe, expect, test } from 'vitest';
import { range } from '../support/arrays.ts';
import { gramian, json, near, scratchFolder } from './support.ts';

const at = scratchFolder();
const csv = (header: string, rows: unknown[][]) => `${[header, ...rows].join('\n')}\n`;
const numbersIn = (text: string) => Papa.parse<number[]>(text.trim(), { dynamicTyping: true }).data.slice(1);
/** y = 0.6 + 0.8x, with the residuals −0.4, 0.8, −1, 1.2 and −0.6. */
const LINE = 'x,y,firm\n1,1,a\n2,3,a\n3,2,b\n4,5,b\n5,4,c\n';
const line = at('line.csv', LINE);

describe('groups', () => {
  const input = csv('shop,year,x,y', [
    ...range(4, (x) => ['007', 2024, x, 1 + 2 * x]),
    ...range(4, (x) => ['7', 2024, x, 5 - x * x]),
    ['shut', 2024, 1, ''],
  ]);

  test('are fitted, saved and predicted, and one that fails is named', async () => {
    const flags = ['fit', '-t', 'y', '--group-by', 'shop,year', '-o', at('groups.json')];
    const { groups, failures } = await json(flags, input);
    expect(groups).toMatchObject([
      { key: ['007', '2024'], coefficients: near([2]) },
      { key: ['7', '2024'], coefficients: near([-3]) },
    ]);
    expect(failures).toMatchObject([{ key: ['shut', '2024'] }]);
    expect((await gramian(flags, { input })).err).toMatch(/group "shut,2024" has no fit. Line 10 .* --missing drop/);
    const predict = (...more: string[]) =>
      gramian(['predict', at('groups.json'), ...more], { input: 'x,shop,year\n10,007,2024\n1,new,2024\n' });
    expect((await predict()).err).toMatch(/Line 3 .*--unknown blank/);
    expect(numbersIn((await predict('--unknown', 'blank')).out)).toEqual([near([21]), [null]]);
    // Shop 7's residuals are ±1, so at its mean x the standard error is √(2/4), on two degrees of freedom.
    const bounds = await gramian(['predict', at('groups.json'), '--interval', 'confidence'], {
      input: 'x,shop,year\n1.5,7,2024\n',
    });
    expect(numbersIn(bounds.out)).toEqual([near([0, -1, 1].map((side) => 1.5 + side * 4.30265273 * Math.SQRT1_2))]);
  });

  test('each place a basis on their own rows', async () => {
    const flags = ['fit', '-t', 'y', '-f', 'x', '--group-by', 'shop', '-b', 'bspline:4', '--missing', 'drop'];
    expect((await json(flags, input)).groups[1].r2).toBeCloseTo(1, 9);
  });
});

describe('cross-validation', () => {
  // Each fold has x = ±1, so Σx² = 2. Their slopes are 1 and 3: a ridge gives 2/(2 + α) and 6/(2 + α) for the other.
  const folds = ['x,y,f\n-1,-1,a\n1,1,a\n', 'x,y,f\n-1,-3,b\n1,3,b\n'].map((text, k) => at(`fold${k}.csv`, text));
  const CURVE = { alpha: 2, alphas: [10, 2], meanSquaredErrors: near([((3 - 1 / 6) ** 2 + 0.25) / 2, 3.25]) };

  test('takes folds from a column, or from files of Moments', async () => {
    expect(await json(['fit', ...folds, '-t', 'y', '--cv', '--alphas', '2,10', '--folds', 'f'])).toMatchObject(CURVE);
    for (const fold of folds) await gramian(['accumulate', fold, '-t', 'y', '-x', 'f', '-o', `${fold}.json`]);
    const parts = folds.map((fold) => `${fold}.json`);
    expect(await json(['fit', ...parts, '--cv', '--alphas', '2,10'])).toMatchObject({
      ...CURVE,
      coefficients: near([8 / 6]),
    });
  });

  test('of a lasso prints its choice', async () => {
    const flags = ['-t', 'y', '--cv', '--l1-ratio', '1', '--alphas', '0.5,9', '--folds', 'f'];
    expect((await gramian(['fit', ...folds, ...flags])).out).toMatch(/^x +1\.50000.*Chosen alpha: 0\.5000/ms);
  });
});

test.each([
  [['-x', 'firm', '--errors', 'HC0'], (4 * 0.16 + 0.64 + 1.44 + 4 * 0.36) / 100],
  // The firms' sums of (x − 3)·e are 0, 1.2 and −1.2, and the correction is 3/2 × 4/3.
  [['--clusters', 'firm'], (2 * 2.88) / 100],
  // Neighbours' products of (x − 3)·e sum to −2.08, and have the weight ½ on each side.
  [['-x', 'firm', '--lags', '1'], (4.16 - 2.08) / 100],
])('%j gives its standard error, from standard input too', async (flags, variance) => {
  const { summary } = await json(['fit', '-t', 'y', ...flags], LINE);
  expect(summary.terms.slice(1)).toMatchObject([{ standardError: expect.closeTo(Math.sqrt(variance), 7) }]);
});

test.each([[[]], [['-f', 'x']]])('a row with no cluster is left out of the fit too, with %j', async (features) => {
  const [flags, input] = [['fit', '-t', 'y', '--clusters', 'Firm', ...features], `${LINE}9,90,NA\n`];
  expect((await gramian(flags, { input })).err).toContain('Give it a cluster, or pass --missing drop.');
  const { count, summary } = await json([...flags, '--missing', 'drop'], input);
  expect([count, summary.terms[1].standardError]).toEqual([5, expect.closeTo(Math.sqrt((2 * 2.88) / 100), 7)]);
});

test('--scale penalises in units of the deviation', async () => {
  // x has the variance 2, so α = 5 counts as 10 beside Σ(x − 3)² = 10, and halves the slope.
  expect((await json(['fit', line, '-t', 'y', '-f', 'x', '--alpha', '5', '--scale'])).coefficients).toEqual(
    near([0.4]),
  );
});

test('--smooth follows a curve, and its model has bands', async () => {
  const input = csv(
    'x,y',
    range(200, (k) => [k / 20, Math.sin(k / 20) + 0.05 * (-1) ** k]),
  );
  const { effectiveParameters } = await json(['fit', '-t', 'y', '--smooth', '-o', at('smooth.json')], input);
  expect(effectiveParameters).toBeGreaterThan(5);
  expect((await gramian(['fit', '-t', 'y', '--smooth'], { input })).out).not.toMatch(/[a-z][A-Z]/);
  const { out } = await gramian(['predict', at('smooth.json'), '--interval', 'confidence'], { input: 'x\n2\n' });
  const [[mean, lower, upper]] = numbersIn(out);
  expect([mean, lower < Math.sin(2), upper > Math.sin(2)]).toEqual([expect.closeTo(Math.sin(2), 1), true, true]);
});

test('--product gives a slope or a curve for each level, whole or in parts', async () => {
  const rows = range(24, (k) => [k, k % 2 ? 'v' : 'u', (k * k) % 5, k % 2 ? 4 + 5 * k : 1 + 2 * k, k % 2 ? k * k : k]);
  const input = csv('x,kind,a*b,y,curve', rows);
  const slopes = await json(['fit', '-t', 'y', '-f', 'x,kind,a*b', '--product', 'x * kind'], input);
  expect(slopes.featureNames).toEqual(['x', 'kind=v', 'a*b', 'x:kind=v']);
  expect([slopes.intercept, ...slopes.coefficients]).toEqual(near([1, 2, 3, 0, 3]));
  expect((await json(['fit', '-t', 'y', '--product', '"a*b"*x'], input)).featureNames).toEqual(['a*b', 'x', 'a*b:x']);
  const curves = ['-t', 'curve', '--product', 'bspline:4@x*kind', '--levels', 'kind=u,v', '--range', 'x=0,23'];
  await gramian(['accumulate', ...curves, '-o', at('curves.json')], { input });
  await gramian(['fit', at('curves.json'), '-o', at('product.json')]);
  const { out } = await gramian(['predict', at('product.json')], { input: 'x,kind\n4,v\n5,u\n' });
  expect(numbersIn(out).flat()).toEqual(near([16, 5]));
});

test('--components regresses on the leading ones', async () => {
  // The centred columns are orthogonal, and a has the larger variance.
  const input = 'a,b,y\n2,1,7\n2,-1,1\n-2,1,-1\n-2,-1,-7\n';
  expect((await json(['fit', '-t', 'y', '--components', '1'], input)).coefficients).toEqual(near([2, 0]));
});

test('--bayesian chooses its penalty, and its model has intervals', async () => {
  const input = 'x,y\n1,1.1\n2,1.9\n3,3.2\n4,3.9\n5,5.1\n6,5.8\n';
  const { coefficients } = await json(['fit', '-t', 'y', '--bayesian', '-o', at('bayesian.json')], input);
  // From scikit-learn's BayesianRidge.
  expect(coefficients[0]).toBeCloseTo(0.9645, 3);
  const { out } = await gramian(['predict', at('bayesian.json'), '--interval', 'prediction'], { input: 'x\n3.5\n' });
  const [[mean, lower, upper]] = numbersIn(out);
  expect([mean, lower < 3.3, upper > 3.7]).toEqual([expect.closeTo(3.5, 7), true, true]);
});

test('--positive and --huber', async () => {
  // Held at 0, z leaves the line of y on x alone.
  const input = 'x,z,y\n1,1,1\n2,0,3\n3,1,2\n4,0,5\n5,1,4\n';
  expect((await json(['fit', '-t', 'y', '--positive'], input)).coefficients).toEqual(near([0.8, 0]));
  const outlying = csv(
    'x,y',
    range(40, (k) => [k, k === 39 ? 1000 : 2 * k + 0.01 * (-1) ** k]),
  );
  expect((await json(['fit', '-t', 'y', '--huber'], outlying)).coefficients[0]).toBeCloseTo(2, 2);
});

describe('--family', () => {
  // One in four is "yes" at dose 0, and three in four at dose 1.
  const input = csv(
    'dose,y',
    range(8, (k) => [k >> 2, k === 0 || k > 4 ? 'yes' : 'no']),
  );
  const model = at('glm.json');
  const predict = async (text: string, ...flags: string[]) =>
    (await gramian(['predict', model, ...flags], { input: text })).out;

  test('binomial is fitted, predicted and scored', async () => {
    const flags = ['fit', '-t', 'y', '--family', 'binomial', '-o', model];
    const { coefficients, summary } = await json(flags, input);
    const close = (value: number) => expect.closeTo(value, 5);
    expect([coefficients[0], summary.terms[1].standardError]).toEqual([Math.log(9), Math.sqrt(8 / 3)].map(close));
    expect((await json([...flags, '--errors', 'HC0'], input)).summary.errors).toBe('HC0');
    const bound = (side: number) => 1 / (1 + Math.exp(-Math.log(3) - side * 1.959964 * Math.sqrt(4 / 3)));
    expect(numbersIn(await predict('dose\n1\n', '--interval', 'confidence'))).toEqual([
      ['yes', ...[0, -1, 1].map(bound).map(close)],
    ]);
    expect(await json(['score', model], input)).toMatchObject({ count: 8, accuracy: 0.75 });
  });

  test('multinomial has a column for each class', async () => {
    const { out } = await gramian(['fit', '-t', 'y', '--family', 'multinomial', '-o', model], { input });
    expect(out).toMatch(/^ +no +yes\n.*\ndose +-1\.09861 +1\.09861\n/);
    expect(await predict('dose\n0\n')).toMatch(/^class,probability_no,probability_yes\nno,0\.7(50000|49999)/);
  });

  test('poisson takes an offset, and predicts with it', async () => {
    const counts = csv('dose,t,y', [
      [0, 0, 2],
      [0, Math.log(3), 6],
      [1, 0, 5],
      [1, Math.log(2), 13],
    ]);
    await json(['fit', '-t', 'y', '--family', 'poisson', '--offset', 't', '-o', model], counts);
    expect(numbersIn(await predict(`dose,t\n1,${Math.log(10)}\n`))).toEqual([[expect.closeTo(60, 3)]]);
  });

  test('names its flag when the classes are separated', async () => {
    const { err } = await gramian(['fit', '-t', 'y', '--family', 'binomial'], { input: 'x,y\n1,0\n2,0\n3,1\n4,1\n' });
    expect(err).toMatch(/such as --alpha 1/);
  });
});

describe('a saved line', () => {
  const model = at('line.json');
  beforeAll(() => gramian(['fit', line, '-t', 'y', '-f', 'x', '-o', model]));

  test('gives intervals', async () => {
    const bounds = async (kind: string) =>
      numbersIn((await gramian(['predict', model, '--interval', kind, '--level', '0.9'], { input: 'x\n3\n' })).out);
    const around = (variance: number) => [near([0, -1, 1].map((side) => 3 + side * 2.353363435 * Math.sqrt(variance)))];
    expect(await bounds('confidence')).toEqual(around(1.2 / 5));
    expect(await bounds('prediction')).toEqual(around(1.2 / 5 + 1.2));
  });

  test('is scored', async () => {
    const [r2, rmse, mae] = near([0.64, Math.sqrt(0.72), 0.8]);
    expect(await json(['score', model, line])).toEqual({ count: 5, r2, rmse, mae });
    expect((await gramian(['score', model], { input: LINE })).out).toMatch(
      /^Target: y\nRows: 5\nR-squared: 0.640000\n/,
    );
  });

  test.each(['out.arrow', 'out.arrows'])('writes %s', async (name) => {
    const input = csv(
      'id,x',
      range(34_000, (k) => [`r${k}`, k === 1 ? '' : k]),
    );
    await gramian(['predict', model, '--keep', 'id', '--missing', 'blank', '-o', at(name)], { input });
    const table = tableFromIPC(readFileSync(at(name)));
    expect([table.numRows, table.batches.length > 1]).toEqual([34_000, true]);
    expect([1, 33_999].map((row) => table.get(row)?.toJSON())).toEqual([
      { id: 'r1', prediction: null },
      { id: 'r33999', prediction: expect.closeTo(27_199.8, 5) },
    ]);
    await gramian(['predict', model, '-o', at(name)], { input: 'x\n' });
    expect(tableFromIPC(readFileSync(at(name))).numRows).toBe(0);
  });
});

test('an unseen level is refused with its flag, left blank, or dropped from a score', async () => {
  const [model, input] = [at('firms.json'), 'firm,y\na,3\nz,9\n'];
  await gramian(['fit', line, '-t', 'y', '-f', 'firm', '-o', model]);
  expect((await gramian(['predict', model], { input })).err).toMatch(/^gramian: Line 3 .* pass --unknown blank\.\n$/);
  expect(numbersIn((await gramian(['predict', model, '--unknown', 'blank'], { input })).out)).toEqual([
    near([2]),
    [null],
  ]);
  expect((await gramian(['score', model], { input })).err).toMatch(/Line 3 .*--unknown drop/);
  expect(await json(['score', model, '--unknown', 'drop'], input)).toMatchObject({
    count: 1,
    mae: expect.closeTo(1, 7),
  });
});

test('a column of vectors is a target for each of its entries', async () => {
  const rows = at('targets.json', JSON.stringify([0, 1, 2, 3].map((x) => ({ x, v: [2 * x, x % 2] }))));
  const model = at('targets-model.json');
  await json(['fit', rows, '-t', 'v', '--out', model]);
  const [header, first] = (await gramian(['predict', model, rows])).out.split('\n');
  expect(header).toBe('prediction_v[0],prediction_v[1]');
  expect(Number(first.split(',')[1])).toBeCloseTo(0.2, 9);
  expect((await gramian(['score', model, rows])).out).toContain('Target: v[1]');
});

test('vectors in JSON Lines are fitted and predicted', async () => {
  const input = range(9, (k) => JSON.stringify({ v: [k, (k * k) % 5], y: 2 * k - 3 * ((k * k) % 5) })).join('\n');
  expect((await json(['fit', '-t', 'y', '-o', at('v.json')], input)).coefficients).toEqual(near([2, -3]));
  expect(numbersIn((await gramian(['predict', at('v.json')], { input: '{"v":[1,1]}' })).out)).toEqual([near([-1])]);
  expect(
    (await json(['pca', 'test/io/files/vectors.parquet', '-f', 'f32', '--missing', 'drop', '-k', '1'])).components,
  ).toEqual([near([1, 2, 3].map((value) => value / Math.sqrt(14)))]);
});

test("a folder's keys are columns, whole or in parts", async () => {
  const parts = Object.entries({ east: 'x,y\n1,11\n2,12\n', west: 'x,y\n5,5\n7,7\n' }).map(([region, text]) => {
    mkdirSync(at(`sales/region=${region}`), { recursive: true });
    return at(`sales/region=${region}/0.csv`, text);
  });
  for (const [k, part] of parts.entries()) await gramian(['accumulate', part, '-t', 'y', '-o', at(`part${k}.json`)]);
  for (const args of [
    [at('sales'), '-t', 'y'],
    [...parts, '-t', 'y'],
    [at('part0.json'), at('part1.json')],
  ])
    expect((await json(['fit', ...args])).coefficients).toEqual(near([1, -10]));
  expect((await gramian(['fit', at('sales'), '-t', 'y', '-o', parts[0]])).err).toMatch(/would replace/);
});

test('flags may come from a file', async () => {
  const flags = at('flags.json', JSON.stringify(['--levels=firm=c,b,a', '-f', 'firm']));
  expect((await json(['fit', line, '--flags-file', flags, '-t', 'Y'])).featureNames).toEqual(['firm=b', 'firm=a']);
});

test.each([3, 66_000])('when each of %i rows has a gap, the columns are named with their counts', async (rows) => {
  const input = `x,p,q,y\n${'1,NA,u,2\n2,v,NA,4\n3,NA,u,7\n'.repeat(rows / 3)}`;
  const { code, err } = await gramian(['fit', '-t', 'y', '--missing', 'drop'], { input });
  expect([code, err]).toEqual([4, expect.stringContaining(`"p" in ${(2 * rows) / 3}, "q" in ${rows / 3}. Leave such`)]);
});

test.each([['fit', '-t', 'y'], ['pca']])('%s names the columns that cost it most of its rows', async (...command) => {
  const rows = range(20, (k) => [k, k < 5 ? k * k : '', k === 19 ? '' : k % 3]);
  const args = [...command, at('sparse.csv', csv('x,p,y', rows)), '--missing', 'drop'];
  expect((await gramian(args)).err).toContain(
    'missing from "p" in 15, "y" in 1. Leave such columns out with --exclude.',
  );
  expect((await gramian([...args, '--exclude', 'p'])).err).toBe('gramian: left out 1 row with a missing value.\n');
});

test('the gaps of a category of one level are not counted against the target', async () => {
  const input = 'x,p,q,y\n1,u,NA,2\n2,NA,1,4\n3,NA,2,7\n';
  const { err } = await gramian(['fit', '-t', 'y', '--missing', 'drop'], { input });
  expect(err).toContain('missing from "p" in 2, "q" in 1. Leave such');
});

test('the refusal of an identifier has all the advice that the next command needs', async () => {
  const rows = Array.from(
    { length: 30 },
    (_, k) => `car ${k},9:${10 + k}:00,${k === 7 ? '' : k % 4},${k + 2 * (k % 4)}`,
  );
  const fit = ['fit', at('cars.csv', `name,time,x,y\n${rows.join('\n')}`), '-t', 'y'];
  expect((await gramian(fit)).err).toMatch(
    /--exclude name,time,.*"time", pass --dates H:mm:ss\..*"x": add --missing drop/,
  );
  const { coefficients } = await json([...fit, '--exclude', 'name', '--dates', 'H:mm:ss', '--missing', 'drop']);
  expect([coefficients[0] * 60_000, coefficients[1]]).toEqual(near([1, 2]));
});

test.each([
  [['9:30', '10:30', '11:30', '12:30'], 'H:mm', 3_600_000],
  [['11:30 AM', '12:30 PM', '1:30 PM', '2:30 PM'], "'h:mm a'", 3_600_000],
  // The first two quarters of a leap year have 91 days each.
  [['2020Q1', '2020Q2', '2020Q3'], 'yyyyQQQ', 91 * 86_400_000],
])('the times %j are told their own pattern', async (times, advised, step) => {
  const fit = [
    'fit',
    at(
      'times.csv',
      csv(
        'time,y',
        times.map((time, k) => [time, k]),
      ),
    ),
    '-t',
    'y',
  ];
  expect((await gramian(fit)).err).toContain(`pass --dates ${advised}.`);
  expect((await json([...fit, '--dates', advised.replaceAll("'", '')])).coefficients[0] * step).toBeCloseTo(1, 7);
});

test.each([
  [['--folds', '3'], '--folds needs --cv.'],
  [['--cv', '--alpha', '1'], '--alpha does not go with --cv.'],
  [['--lags', '1', '--alpha', '1'], '--alpha does not go with --lags.'],
  [['--product', 'x'], '--product needs two or more parts'],
  [['--cv', '--folds', '1'], '--folds must be'],
  [['--lags', '9'], "--lags must be under the fit's 5 rows"],
  [['--errors', 'cluster'], '--clusters must be a column name.'],
  [['--exclude', 'y'], '--exclude names "y"'],
])('%j is refused in flags', async (flags, message) => {
  const { code, err } = await gramian(['fit', line, '-t', 'y', '-f', 'x', ...flags]);
  expect([code, err]).toEqual([2, expect.stringContaining(`gramian: ${message}`)]);
});

test("a refusal names none of the library's functions", async () => {
  const ridge = at('ridge.json');
  await gramian(['fit', line, '-t', 'y', '-f', 'x', '--alpha', '1', '-o', ridge]);
  for (const [message, ...args] of [
    [
      '--interval does not apply to a penalised fit. Fit with no penalty, or with --bayesian.\n',
      'predict',
      ridge,
      line,
      '--interval',
      'confidence',
    ],
    ['it needs a file that --out wrote', 'predict', line, line],
    ['this is not a file that --out wrote: it has no "format": "gramian".\n', 'predict', at('other.json', '{}'), line],
    ['The table has no rows.\n', 'fit', at('bare.csv', 'x,y\n'), '-t', 'y'],
    ['--target has 2 columns, but this fit takes one.\n', 'fit', line, '-t', 'x,y', '--huber'],
    ['--family multinomial.\n', 'fit', line, '-t', 'firm'],
    ['or leave out --l1-ratio.\n', 'fit', line, '-t', 'y', '-f', 'x', '--cv', '--l1-ratio', '0'],
  ]) {
    const { err } = await gramian(args);
    expect(err).toContain(message);
    expect(err.replace(at(), '')).not.toMatch(/[a-z][A-Z]|batch/);
  }
});
