// Files that need an option. The first message names it, and following it to the letter gives the right table.
import { fitLinear } from 'gramian';
import { openTable } from 'gramian/io';
import { describe, expect, test } from 'vitest';
import { range } from '../support/arrays.ts';
import { file, following, read } from './support.ts';

const lines = (count: number, line: (k: number) => string) => `${range(count, line).join('\n')}\n`;

describe('two tables in a file', () => {
  const FIRST = 'x,y\n1,2\n2,4\n3,6\n';
  test.each([
    ['\nYearly sums\nx,y\n4,100\n', 6],
    [',\nYearly sums,\nx,y\n4,100\n', 6],
    ['\nYearly sums\n4,100\n', 6],
    ['\nx,y\n4,100\n', 6],
    ['\nyear,sum\n4,100\n', 6],
    ['\nyear,sum,n\n4,100,1\n', 6],
    ['Total,12\n\nSums\nx,y\n4,100\n', 7],
    [`\nSums\nyear,sum,n\n${lines(50_000, (k) => `${k},100,1`)}`, 6],
    [`\nSums\nx,y\n${lines(50_000, (k) => `${k},100`)}"`, 6],
  ])('%#: the second starts at the line that is named', async (second, line) => {
    const { error, table } = await following(FIRST + second);
    expect(error).toMatchObject({ code: 'AMBIGUOUS', option: 'skip' });
    expect(error.message).toContain(`Line ${line} of t.csv starts a second table`);
    expect(table).toEqual({ x: [1, 2, 3], y: [2, 4, 6] });
  });
});

test('a footnote, or units after a blank line, start no second table', async () => {
  expect((await read('n,x\na,1\nb,2\n,\nSource: a survey,\n')).x).toEqual([1, 2, Number.NaN]);
  expect((await following('x,y\n\nkg,m\n1,2\n3,4\n', 0, { header: 1 })).table.x).toEqual([1, 3]);
  expect((await following('n,x\na,1\nb,2\n,\nSums,\nn,x\nc,3\n')).table.x).toEqual([1, 2]);
});

test('a long preamble is not advised away line by line', async () => {
  const notes = ['Study', 'Design', 'Method of fit', 'Source', 'Units', 'Contact'].map((note) => `${note}\n`).join('');
  const text = `Model,Value\nslope,2\n${notes}x,y\n1,2\n2,4\n`;
  await expect(read(text)).rejects.toMatchObject({ code: 'AMBIGUOUS', option: 'header' });
  expect(await read(text, { header: 9 })).toEqual({ x: [1, 2], y: [2, 4] });
});

test('a header that fits no row is not kept at the cost of all the rows', async () => {
  const text = 'Notes\nData:  y  x\n1  2\n3  4\n';
  await expect(read(text, { header: 2 })).rejects.toThrow('pass { header: false } and { skip: ["1-2"] }');
  expect(await read(text, { header: false, skip: ['1-2'] })).toEqual({ x0: [1, 3], x1: [2, 4] });
});

describe('lines that recur down a file take one option', () => {
  const ROWS = 30_000;
  const paged = (furniture: (page: number) => string) =>
    `shop,x\n${lines(ROWS, (k) => `${k > 0 && k % 20 === 0 ? furniture(k / 20) : ''}s${k % 3},${k}`)}`;
  test.each([
    ['the header', () => 'shop,x\n'],
    ['the header, after a blank line', () => '\nshop,x\n'],
    ['a footer, a title and the header', (page: number) => `Page ${page} of 1500\n\nSales report\n"shop","x"\n`],
    ['subtotals', (page: number) => `Week ${page} Total,${page}\n`],
    ['comments', (page: number) => `#s1,${page}\n`],
  ])('%s', async (_, furniture) => {
    const { error, table } = await following(paged(furniture));
    expect(error.option).toBe('skip');
    expect(table.x).toEqual(range(ROWS, (k) => k));
  });

  test('the header, among text alone', async () => {
    expect((await following('a,b\nu,v\na,b\nw,v\n', 0, { header: 1 })).table).toEqual({ a: ['u', 'w'], b: ['v', 'v'] });
  });

  test('and the advice keeps what was given', async () => {
    expect((await following('x,y\nkg,m\n1,2\n3\n4,5\n6,7\n', 0, { skip: [2] })).advised).toEqual({ skip: [2, 4] });
  });
});

test('skip takes ranges and patterns', async () => {
  const text = `x,y\n${lines(9, (k) => `${k + 2},0`)}`;
  expect((await read(text, { skip: ['3-5', '7', '9-'] })).x).toEqual([2, 6, 8]);
  expect((await read(text, { skip: ['1*,0', '2,0'] })).x).toEqual([3, 4, 5, 6, 7, 8, 9]);
  expect(await read(`"Notes\n1,2,3\n${text}`, { skip: ['1-3', '6-'], header: false })).toEqual({
    x0: [2, 3],
    x1: [0, 0],
  });
  await expect(read(text, { skip: ['5-3'] })).rejects.toMatchObject({ code: 'INVALID_OPTION' });
});

describe('a title that fills every cell', () => {
  const rows = lines(5, (k) => `F${k};1${k},85;7${k},39;4${k},09`);
  test.each(['2022;2023;2024', '2020;2015;2010', '1;2;3'])('above %s is not taken for the header', async (names) => {
    const { error, table } = await following(`Report;Sales;As of;May\nShop;${names}\n${rows}`);
    expect(error).toMatchObject({ code: 'AMBIGUOUS', option: 'header' });
    expect(table[names.split(';')[0]]).toEqual([10.85, 11.85, 12.85, 13.85, 14.85]);
  });

  test('but columns of years are read', async () => {
    expect((await read('n,from,to\na,2020,2021\nb,1999,2004\n')).to).toEqual([2021, 2004]);
    expect((await read('year,change\n1900,\n1901,2.5\n1902,1.5\n1903,0.5\n')).year).toEqual([1900, 1901, 1902, 1903]);
  });
});

describe('dates', () => {
  const dates = async (...cells: string[]) => (await read(`x;y\n${cells.map((cell) => `${cell};1\n`).join('')}`)).x;
  test("with a month's name need no option", async () => {
    const cells = ['15 Jan 2024', 'Jan 15, 2024', '15-JAN-2024', 'Monday, January 15, 2024', '2024-Jan-15'];
    expect(await dates(...cells)).toEqual(Array(5).fill(Date.UTC(2024, 0, 15)));
    expect(await dates('Sept 2024', 'Tue, 3 Sep 2024 1:05:07 PM GMT')).toEqual([
      Date.UTC(2024, 8),
      Date.UTC(2024, 8, 3, 13, 5, 7),
    ]);
    expect(await dates('May', 'Mark 2024', 'June 5')).toEqual(['May', 'Mark 2024', 'June 5']);
  });

  test.each([
    ['1/12/17', 0, Date.UTC(2017, 11, 1)],
    ['1/12/17', 1, Date.UTC(2017, 0, 12)],
    ['15-Jan-99', 0, Date.UTC(1999, 0, 15)],
    ['12/31/24 1:05 PM', 0, Date.UTC(2024, 11, 31, 13, 5)],
    ['31.12.24 23:59:58.25', 0, Date.UTC(2024, 11, 31, 23, 59, 58, 250)],
    ['18.00.00', 0, 18 * 3_600_000],
  ])('%s is read by pattern %i of those that are named', async (cell, choice, time) => {
    const { error, table } = await following(`x;y\n${cell};1\n`, choice);
    expect([error.option, table.x]).toEqual(['dates', [time]]);
  });

  test('in two columns take one option', async () => {
    const { table } = await following('day;time;y\n10/03/2004;18.00.00;2,5\n11/03/2004;00.00.00;1\n');
    expect(table).toEqual({ day: [Date.UTC(2004, 2, 10), Date.UTC(2004, 2, 11)], time: [64_800_000, 0], y: [2.5, 1] });
  });

  test('a pattern of digits leaves other numbers alone, and a mistaken one is refused', async () => {
    expect(await read('d,y\n20240115,202411\n', { dates: 'yyyyMMdd' })).toEqual({
      d: [Date.UTC(2024, 0, 15)],
      y: [202411],
    });
    for (const dates of ['dd/mm/yyyy', 'DD/MM/YYYY', 'ymd', 'hh:mm'])
      await expect(read('x\n1\n', { dates })).rejects.toMatchObject({ code: 'INVALID_OPTION' });
    await expect(read('x,y\n1/12/17,1\n', { dates: 'd/M/yyyy' })).rejects.toThrow(/needs a pattern/);
  });
});

test('a message lists every column at fault, and each marker', async () => {
  const text = `a,b,c\n${lines(9, (k) => `${k === 2 ? 'tr.' : k},${k},${k === 5 ? 'tr.' : k === 7 ? 'none given' : k}`)}`;
  const { error, advised } = await following(text, 0, { na: ['-9'] });
  expect(error.message).toMatch(/^Line 4 of t.csv, column "a".* Line 7, column "c"/);
  expect(advised).toEqual({ na: ['-9', 'tr.', 'none given'] });
  expect((await following(text, 1)).table.b).toEqual([0, 1, 3, 4, 6, 8]);
  expect((await following(text, 2)).advised).toEqual({ categories: ['a', 'c'] });
  await expect(read(text, { columns: ['p', 'a', 'q'] })).rejects.toThrow(/no columns "p", "q"/);
});

describe('no option is needed for', () => {
  test('blanks and a tab', async () => {
    const text = 'y  x  name\n1.0   2\t"red car"\n3.0   3\t"blue van"\n5.0   4\t"old bus"\n';
    expect(await read(text)).toEqual({ y: [1, 3, 5], x: [2, 3, 4], name: ['red car', 'blue van', 'old bus'] });
  });

  test("a target's case", async () => {
    const model = await fitLinear(openTable(file('SIZE,PRICE\n1,3\n2,5\n4,9\n')), { target: 'price' });
    expect([model.featureNames, model.coefficients[0]]).toEqual([['SIZE'], expect.closeTo(2, 9)]);
  });

  test("an accountant's zero", async () => {
    expect(await read('a;b\n $-   ;-   €\n$4;2 €\n')).toEqual({ a: [0, 4], b: [0, 2] });
  });

  test('a name used twice', async () => {
    expect(await read('Year a Year\n1 2 3\n')).toEqual({ Year: [1], a: [2], 'Year#2': [3] });
    expect(Object.keys(await read('a,a,a#2,a\n1,2,3,4\n'))).toEqual(['a', 'a#3', 'a#2', 'a#4']);
  });

  test('the usual missing markers beside an added one', async () => {
    const table = await read('x,kind\n-999,NA\nNA,u\n1,-999\n', { na: ['-999'] });
    expect(table).toEqual({ x: [Number.NaN, Number.NaN, 1], kind: [null, 'u', null] });
  });

  test.each([300, 29_990])('text that starts after %i rows', async (late) => {
    const text = `x,pool,y\n${lines(late + 10, (k) => `${k % 7},${k < late ? 'NA' : ['Gd', 'Ex'][k % 2]},${10 + (k % 2)}.000`)}`;
    expect((await read(text)).pool.slice(late - 1, late + 2)).toEqual([null, 'Gd', 'Ex']);
    const model = await fitLinear(openTable(file(text)), { target: 'y', missing: 'drop' });
    expect([model.featureNames[1], model.coefficients[1]]).toEqual(['pool=Gd', expect.closeTo(-1, 9)]);
  });

  test('UTF-16 with its byte order mark', async () => {
    const bytes = Buffer.from('\ufeffé\ty\r\n1\t2\r\n', 'utf16le');
    for (const form of [bytes, Buffer.from(bytes).swap16()]) expect(await openTable(form).names()).toEqual(['é', 'y']);
  });
});
