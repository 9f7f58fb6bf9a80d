import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { fitLinear, save } from 'gramian';
import { beforeAll, describe, expect, test } from 'vitest';
import { gramian, json, near, scratchFolder } from './support.ts';

const at = scratchFolder();
const cells = (csv: string) =>
  csv
    .trimEnd()
    .split('\n')
    .map((line) => line.split(','));

// y = 1 + 2a − 3b + 4·[kind is v], and curve = 5 − a + a²/2 + 2·sin(2πb/7).
const rowOf = (a: number) => {
  const [b, kind] = [(a * a) % 7, a < 6 ? 'u' : 'uv'[a % 2]];
  const curve = 5 - a + (a * a) / 2 + 2 * Math.sin((2 * Math.PI * b) / 7);
  return `00${a},${a},${b},${kind},${1 + 2 * a - 3 * b + 4 * Number(kind === 'v')},${curve}\n`;
};
const tableOf = (from: number, to: number) =>
  `id,a,b,kind,y,curve\n${Array.from({ length: to - from }, (_, row) => rowOf(from + row)).join('')}`;
const [whole, first, second] = [
  at('whole.csv', tableOf(0, 24)),
  at('1.csv', tableOf(0, 6)),
  at('2.csv', tableOf(6, 24)),
];
const PLANE = ['--target', 'y', '--features', 'a, b,kind'];
const EXACT = {
  intercept: expect.closeTo(1, 7),
  coefficients: near([2, -3, 4]),
  featureNames: ['a', 'b', 'kind=v'],
  count: 24,
};

describe('fit', () => {
  test('reads one file, several, or standard input', async () => {
    expect(await json(['fit', whole, ...PLANE])).toMatchObject(EXACT);
    expect(await json(['fit', first, second, ...PLANE])).toMatchObject(EXACT);
    expect(await json(['fit', ...PLANE], tableOf(0, 24))).toMatchObject(EXACT);
    expect(await json(['fit', first, '-', ...PLANE], tableOf(6, 24))).toMatchObject(EXACT);
    const parquet = readFileSync('test/io/files/snappy.parquet');
    expect((await json(['fit', '-t', 'time', '-f', 'whole', '--missing', 'drop'], parquet)).coefficients).toEqual(
      near([2]),
    );
  });

  test('prints a table, and progress only on a terminal', async () => {
    const { out, err } = await gramian(['fit', whole, ...PLANE]);
    expect(out).toMatch(/^kind=v +4\.00000 /m);
    expect(err).toBe('');
    const shown = (await gramian(['fit', whole, ...PLANE], { isTTY: true })).err.split('\r\x1b[K');
    expect([shown[1], shown.at(-1)]).toEqual([expect.stringMatching(/^\d+ rows/), '']);
  });

  test('takes a basis for each column', async () => {
    const model = await json(['fit', whole, '-t', 'curve', '-b', 'polynomial:2@a', '-b', 'fourier:period=7@b']);
    expect([model.intercept, ...model.coefficients]).toEqual(near([5, -1, 0.5, 2, 0]));
    const { featureNames } = await json(['fit', whole, '-t', 'curve', '-f', 'a,b', '-b', 'polynomial:2@a']);
    expect(featureNames).toEqual(['a', 'a^2', 'b']);
    expect((await json(['fit', '-t', 'a', '-f', 'id', '-b', 'bspline:5'], tableOf(0, 24))).r2).toBeCloseTo(1, 9);
  });

  test('takes weights, penalties and several targets', async () => {
    const input = 'x,y,w\n-1,-2,1\n1,2,1\n5,0,0\n';
    const slope = async (...flags: string[]) =>
      (await json(['fit', '-t', 'y', '-w', 'w', ...flags], input)).coefficients;
    expect(await slope('--alpha', '2')).toEqual(near([1]));
    expect(await slope('--alpha', '0.5', '--l1-ratio', '1')).toEqual(near([1.5]));
    const both = await json(['fit', '-t', 'y,z', '--no-intercept'], 'x,y,z\n1,2,3\n2,4,6\n');
    expect(both.coefficients).toEqual([near([2]), near([3])]);
  });

  test('names the line of a missing value, or says how many rows it left out', async () => {
    const holed = at('holed.csv', `# A note\n${tableOf(6, 24)}\n9,NA,1,u,1,1\n`);
    const { code, err } = await gramian(['fit', first, holed, ...PLANE]);
    expect([code, err]).toEqual([
      1,
      `gramian: Line 22 of ${holed}, column "a", is missing. Remove that row or pass --missing drop.\n`,
    ]);
    expect((await gramian(['fit', first, holed, ...PLANE, '--missing', 'drop'])).err).toMatch(/left out 1 row with/);
  });
});

test('pca and transform give the axes of an ellipse', async () => {
  const [input, model] = ['p,q\n6,8\n-6,-8\n4,-3\n-4,3\n', at('pca.json')];
  for (const solver of ['covariance', 'subspace']) {
    expect(await json(['pca', '-k', '1', '--solver', solver], input)).toMatchObject({ components: [near([0.6, 0.8])] });
  }
  expect((await gramian(['pca', '-o', model], { input })).out).toMatch(/Share of variance +0.8000 +0.2000\n/);
  const [header, row] = cells((await gramian(['transform', model], { input: 'q;p\n8;6\n' })).out);
  expect([header, row.map(Number)]).toEqual([['PC1', 'PC2'], near([10, 0])]);
});

describe('accumulate and merge', () => {
  const [one, two, both] = ['1.json', '2.json', 'both.json'].map((name) => at(name));
  async function accumulateBoth(flags: string[]) {
    expect(await gramian(['accumulate', first, ...flags, '-o', one])).toMatchObject({ code: 0 });
    at('2.json', (await gramian(['accumulate', second, ...flags])).out);
  }

  test('give the fit of all the rows, though a part lacks a level', async () => {
    await accumulateBoth(PLANE);
    expect(await gramian(['merge', one, two, '-o', both])).toMatchObject({ code: 0 });
    expect(await json(['fit', both])).toMatchObject(EXACT);
    expect(await json(['fit', one, two])).toMatchObject(EXACT);
    expect((await json(['pca', both])).count).toBe(24);
    expect((await gramian(['fit', both, '-t', 'y'])).err).toMatch(/--target belongs to gramian accumulate/);
  });

  test('keep every level with no intercept, and do not predict one that no part had', async () => {
    const flags = ['-t', 'y', '--levels', 'kind=a,b,c,d'];
    at('1.json', (await gramian(['accumulate', ...flags], { input: 'kind,y\na,9\na,11\nb,19\n' })).out);
    at('2.json', (await gramian(['accumulate', ...flags], { input: 'kind,y\nb,21\nc,29\nc,31\n' })).out);
    expect(await gramian(['fit', one, two, '--no-intercept', '-o', both])).toMatchObject({ code: 0 });
    const [, ...rows] = cells((await gramian(['predict', both], { input: 'id,kind\n1,a\n2,b\n3,c\n' })).out);
    expect(rows.map(Number)).toEqual(near([10, 20, 30]));
    expect((await gramian(['predict', both], { input: 'id,kind\n1,d\n' })).err).toMatch(
      /"d", which the fitted rows never/,
    );
  });

  test('need one range for a basis that is placed on the rows', async () => {
    const flags = ['-t', 'curve', '-f', 'a,kind', '-b', 'bspline:5@a', '--levels', 'kind=u,v'];
    expect(await gramian(['accumulate', first, ...flags])).toMatchObject({
      code: 2,
      err: expect.stringContaining('--range'),
    });
    await accumulateBoth([...flags, '--range', 'a=0,23']);
    const { coefficients } = await json(['fit', whole, ...flags]);
    expect((await json(['fit', one, two])).coefficients).toEqual(near(coefficients));
  });

  test('come from standard input too', async () => {
    const { out: input } = await gramian(['accumulate', whole, ...PLANE]);
    const { coefficients } = JSON.parse((await gramian(['fit', '--json'], { input })).out);
    expect(coefficients).toEqual(near((await json(['fit', whole, ...PLANE])).coefficients));
  });

  test('name the file that does not match', async () => {
    await gramian(['accumulate', first, '-f', 'a', '-o', one]);
    await gramian(['accumulate', first, '-f', 'b', '-o', two]);
    expect((await gramian(['merge', one, two])).err).toBe(`gramian: ${two} has different columns from ${one}.\n`);
  });
});

describe('predict', () => {
  const model = at('model.json');
  beforeAll(() => gramian(['fit', whole, ...PLANE, '--out', model]));
  const predict = (input: string, ...flags: string[]) => gramian(['predict', model, ...flags], { input });

  test('gives a row for each row, with the kept columns as they were', async () => {
    const rows = cells((await predict(tableOf(0, 9000), '--keep', 'id,y')).out);
    expect([rows.length, rows[0], rows[9000][0]]).toEqual([9001, ['id', 'y', 'prediction'], '008999']);
    expect(rows.slice(1).filter(([, y, prediction]) => !(Math.abs(Number(y) - Number(prediction)) < 1e-6))).toEqual([]);
    expect(await predict('a,b,kind\n')).toEqual({ code: 0, out: 'prediction\n', err: '' });
  });

  test('copies a date that the model reads, and an identifier that looks missing', async () => {
    const input = 'day,land,y\n2024-01-01,NA,1\n2024-01-02,US,2\n2024-01-04,DE,5\n';
    await gramian(['fit', '-t', 'y', '-f', 'day', '-o', at('days.json')], { input });
    const { out } = await gramian(['predict', at('days.json'), '-', at('more.csv', input), '--keep', 'day,land'], {
      input,
    });
    expect([1, 4].map((row) => cells(out)[row].slice(0, 2).join())).toEqual(['2024-01-01,NA', '2024-01-01,NA']);
  });

  test('leaves a blank for a row whose every value is missing', async () => {
    const rows = cells((await predict('a,b,kind\n1,1,v\n,,\n\n1,1,v\n', '--missing', 'blank')).out);
    expect(rows.map(([cell]) => cell === '""')).toEqual([false, false, true, false]);
  });

  test('refuses an output that would mislead', async () => {
    expect((await predict(tableOf(0, 1), '-o', at('out.parquet'))).err).toMatch(/output is CSV or Arrow/);
    expect((await predict(tableOf(0, 1), '--keep', 'prediction')).err).toMatch(/of its own/);
  });

  test('names the line of a level that it has not seen', async () => {
    expect((await predict(`${tableOf(0, 9000)}1,1,1,w,1,1\n`)).err).toMatch(
      /Line 9002 of standard input, column "kind", is "w"/,
    );
  });

  test('refuses a row with a missing value, or leaves its prediction blank', async () => {
    const input = 'a,b,kind\n,1,u\n1,1,v\n1,1,NA\n';
    expect((await predict(input)).err).toMatch(/Line 2 .* is missing.*--missing blank/);
    const [, [first], [second], [third]] = cells((await predict(input, '--missing', 'blank')).out);
    expect([first, Number(second), third]).toEqual(['""', expect.closeTo(4, 7), '""']);
  });

  test('takes the columns of a model with no names by position', async () => {
    const unnamed = at(
      'unnamed.json',
      save(
        await fitLinear(
          [
            [0, 0],
            [1, 0],
            [0, 1],
          ],
          [0, 1, 10],
        ),
      ),
    );
    const { out } = await gramian(['predict', unnamed, '-f', 'q,p'], { input: 'p,q\n2,3\n' });
    expect(Number(cells(out)[1][0])).toBeCloseTo(23, 9);
  });

  test('writes text that a spreadsheet will not run', async () => {
    const notes = ['=1+1', '+A1', '-2+3', '@SUM(A1)', 'a;=1', '-2.5', 'say ""hi""'];
    const { out } = await predict(`=n,a,b,kind\n${notes.map((note) => `"${note}",0,0,u\n`).join('')}`, '--keep', '=n');
    const written = ['"\'=n"', '"\'=1+1"', '"\'+A1"', '"\'-2+3"', '"\'@SUM(A1)"', '"a;=1"', '-2.5', '"say ""hi"""'];
    expect(cells(out).map(([note]) => note)).toEqual(written);
  });

  test('leaves the old output, and no other file, when it fails late', async () => {
    const out = at('out.csv', 'old');
    const before = readdirSync(at());
    expect((await predict(`${tableOf(0, 9000)}broken\n`, '-o', out)).code).toBe(1);
    expect([readFileSync(out, 'utf8'), readdirSync(at())]).toEqual(['old', before]);
  });

  test("keeps a link, and the file's permissions", async () => {
    const [target, link] = [at('private.csv', 'old'), at('link.csv')];
    chmodSync(target, 0o600);
    symlinkSync(target, link);
    await predict(tableOf(0, 1), '-o', link);
    expect(readFileSync(target, 'utf8')).toMatch(/^prediction\n/);
    expect([lstatSync(link).isSymbolicLink(), statSync(target).mode & 0o777]).toEqual([true, 0o600]);
  });
});

test("a file's control characters never reach the terminal", async () => {
  const odd = '\x1b[2J\x9b\u202e';
  const table = at(`odd${odd}.csv`, `x${odd},kind,y\n1,a${odd},2\n2,b${odd},5\n3,a${odd},4\n5,b${odd},9\n`);
  const model = at('odd.json');
  for (const args of [
    ['fit', table, '-t', 'y', '-o', model],
    ['fit', table, '-t', 'y', '--json'],
    ['fit', table, '-t', 'absent'],
    ['fit', table, `--${odd}`],
    ['pca', table],
    ['accumulate', table],
    ['predict', model, table, '--keep', `kind,x${odd}`],
  ]) {
    const { out, err } = await gramian(args);
    expect(out + err).toContain('\\u001b[2J\\u009b\\u202e');
    expect((out + err).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  }
});

test.each([
  [0, /Exit codes/, ['--help']],
  [0, /polynomial:3/, ['fit', '--help']],
  [2, /Did you mean --target/, ['fit', whole, '--targte', 'y']],
  [2, /--target/, ['fit', whole]],
  [2, /--alpha must be a number from 0/, ['fit', whole, ...PLANE, '--alpha', '-1']],
  [2, /no basis "cubic"/, ['fit', whole, ...PLANE, '-b', 'cubic']],
  [2, /would replace the input/, ['fit', whole, ...PLANE, '-o', whole]],
  [2, /would replace the input/, ['fit', `file://${whole}`, ...PLANE, '-o', whole]],
  [1, /cannot be written: no such file/, ['fit', whole, ...PLANE, '-o', at('no/model.json')]],
  [1, /no such file/, ['fit', at('absent.csv'), ...PLANE]],
  [1, /whole.csv cannot be loaded/, ['predict', whole, whole]],
  [1, /Pass --header 1 if it holds the names, or --no-header/, ['pca', at('bare.csv', '1,2\n3,4\n')]],
  [
    3,
    /ill-conditioned/,
    [
      'fit',
      at('years.csv', `x,y\n${Array.from({ length: 30 }, (_, row) => `${2000 + row},${row % 7}\n`).join('')}`),
      '-t',
      'y',
      '-b',
      'polynomial:18',
      '--alpha',
      '1',
    ],
  ],
  [4, /no rows/, ['fit', at('header.csv', 'x,y\n'), '-t', 'y']],
])('exits with %i and %s', async (code, message, args) => {
  const result = await gramian(args);
  expect(result.out + result.err).toMatch(message);
  expect(result.code).toBe(code);
});
