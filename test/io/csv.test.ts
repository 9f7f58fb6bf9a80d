import fc from 'fast-check';
import { fitLinear } from 'gramian';
import { openTable, readTable, type TableOptions } from 'gramian/io';
import { describe, expect, test } from 'vitest';
import { file, inChunks, plain, read } from './support.ts';

const column = async (cells: string[], options?: TableOptions) =>
  (await read(`x\ty\n${cells.map((cell) => `${cell}\t1\n`).join('')}`, options)).x;

describe('a table as people save it', () => {
  const TABLE = { a: [1.5, -2, 1234.25], b: ['u', 'v w', 'u'], c: [7, Number.NaN, 9] };
  const FORMS = {
    clean: 'a,b,c\n1.5,u,7\n-2,v w,\n1234.25,u,9\n',
    'a BOM, CRLF and no last line break': '\ufeffa,b,c\r\n1.5,u,7\r\n-2,v w,NA\r\n1234.25,u,9',
    'mixed line breaks': 'a,b,c\r1.5,u,7\n-2,v w,n/a\r\n1234.25,u,9\r',
    'semicolons and decimal commas': 'a;b;c\n1,5;u;7\n-2;v w;\n1.234,25;u;9\n',
    'quoted decimal commas': 'a,b,c\n"1,5",u,7\n-2,v w,\n"1 234,25",u,9\n',
    'quoted numbers': '"a","b","c"\n"1.5","u","7"\n"-2","v w",""\n"1,234.25","u","9"\n',
    'tabs and padding': 'a \t b\tc\n 1.5\t u \t+7\n−2\tv w\t***\n1.23425E+03\t "u"\t9\n',
    'aligned with spaces': '      a b     c\n    1.5 u     7\n     -2 "v w" NA\n1234.25 u     9\n',
    'a title, comments and empty rows':
      '# "Notes, "as typed\nResults; 2024\n\na,b,c\n1.5,u,7\n\n,,\n# later\n-2,v w,\n1234.25,u,9\n\n',
    'padded notes': 'Results,,\nYear:,2024,\n,,\na,b,c\n1.5,u,7\n(2),v w,-\n1234.25,u,9\n',
    "Excel's sep line": 'sep=|\na|b|c\n1.5|u|7\n-2|v w|#N/A\n1234.25|u|9\n',
    'trailing delimiters': 'a,b,c,\n1.5,u,7,\n-2,v w,,\n1234.25,u,9,\n',
    'trailing delimiters on the rows only': 'a,b,c\n1.5,u,7,\n-2,v w,,\n1234.25,u,9,\n',
    "pandas' index": ',a,b,c\n0,1.5,u,7\n1,-2,v w,\n2,1234.25,u,9\n',
    "R's row names": '"a" "b" "c"\n"1" 1.5 "u" 7\n"2" -2 "v w" NA\n"3" 1234.25 "u" 9\n',
    "R's row names after a subset": '"a" "b" "c"\n"3" 1.5 "u" 7\n"8" -2 "v w" NA\n"20" 1234.25 "u" 9\n',
    "pandas' index of two levels": ',,a,b,c\n0,5,1.5,u,7\n0,6,-2,v w,\n1,5,1234.25,u,9\n',
    'a title as wide as the table': 'Report,Sales,North\n\na,b,c\n1.5,u,7\n-2,v w,\n1234.25,u,9\n',
    "NumPy's header": '# a,b,c\n1.5,u,7\n-2,v w,nan\n1234.25,u,9\n',
  };
  test.each(Object.entries(FORMS))('%s', async (_, text) => {
    expect(await read(text)).toEqual(TABLE);
    expect(await read(text, { columns: ['c', 'a'] })).toEqual({ c: TABLE.c, a: TABLE.a });
    expect(plain(await readTable(inChunks(Buffer.from(text), 1)))).toEqual(TABLE);
  });
});

test('every number reads as JavaScript reads it', async () => {
  const decimals = fc.tuple(fc.bigInt(-(10n ** 21n), 10n ** 21n), fc.nat(21), fc.nat(21));
  const cells = [
    // Ties between two float64 values, and their neighbours.
    ...['9007199254740993', '4503599627370496.5', '4503599627370497.5', '4503599627370496.501', '1125899906842624.125'],
    ...Array.from({ length: 2000 }, (_, row) => String(Math.sin(row) * 10 ** ((row % 9) - 3))),
    ...fc.sample(fc.double({ noNaN: true }), { numRuns: 2000, seed: 1 }).map(String),
    ...fc.sample(decimals, { numRuns: 4000, seed: 2 }).map(([digits, cut, at]) => {
      const text = String(digits).slice(0, cut + 2);
      return `${text.slice(0, at + 2)}.${text.slice(at + 2)}`;
    }),
  ];
  expect(await column(cells)).toEqual(cells.map(Number));
  expect(await column(cells.map((cell) => cell.replace('.', ',')))).toEqual(cells.map(Number));
});

test('percentages, currencies, booleans and a numeric code for missing', async () => {
  expect(await column(['12.5%', '７ %'])).toEqual([0.125, 0.07]);
  expect(await column(['$1,200.50', '-$3', '($4)'])).toEqual([1200.5, -3, -4]);
  expect(await column(['TRUE', 'false', 'NA'])).toEqual([1, 0, Number.NaN]);
  expect(await column(['#N/A', '2', '3'])).toEqual([Number.NaN, 2, 3]);
  expect(await column(['1.5', '-99.990'], { na: ['-99.99'] })).toEqual([1.5, Number.NaN]);
  expect(await column(['NA', 'EU', ''], { defaultNa: false })).toEqual(['NA', 'EU', null]);
});

test('dates are milliseconds in UTC', async () => {
  const cells = ['2024-02-29', '2024-02-29 13:05', '2024-02-29T13:05:01.25+02:00', '2024-03'];
  const times = ['2024-02-29T00:00Z', '2024-02-29T13:05Z', '2024-02-29T11:05:01.250Z', '2024-03-01T00:00Z'];
  expect(await column(cells)).toEqual(times.map(Date.parse));
  expect(await column(['01/02/2024', '13/02/2024'])).toEqual([Date.UTC(2024, 1, 1), Date.UTC(2024, 1, 13)]);
  expect(await column(['01/02/2024'], { dates: 'mdy' })).toEqual([Date.UTC(2024, 0, 2)]);
});

describe('what is ambiguous or wrong is refused, and the option that the message names settles it', () => {
  const CASES: [string, RegExp, TableOptions?, unknown[]?][] = [
    ['x;y\n1,234;1\n5;2\n', /^Line 2 of t.csv, column "x".* 1234 or 1.234.*decimal/, { decimal: ',' }, [1.234, 5]],
    ['x;y\n5;1\n1.234;2\n', /^Line 3 .*decimal/, { decimal: ',' }, [5, 1234]],
    ['x,y\n2.5,1\n"2,620",2\n', /^Line 3 .*decimal/, { decimal: '.' }, [2.5, 2620]],
    ['x\ty\n9,705\t1\n12\t2\n', /^Line 2 of t.csv, column "x".* 9705 or 9.705/, { decimal: ',' }, [9.705, 12]],
    ['x,y\n"9,705",1\n12,2\n', /^Line 2 of t.csv, column "x".*decimal/, { decimal: '.' }, [9705, 12]],
    ['x,list\n9.705,"1,2"\n8.501,"2,5"\n', /^Line 2 of t.csv, column "x".*decimal/],
    ['x;version\n9,705;1.2\n8,501;1.3\n', /^Line 2 of t.csv, column "x".*decimal/],
    ['x\n1,5\n7,25\n', /^Line 2 .*delimiter: ';'/, { delimiter: ';' }, [1.5, 7.25]],
    [
      'n,,x\na,soon,1\nb,2,3\nc,4,5\n',
      /^Line 2 .*header: 1 . if it is a row/,
      { header: 1, columns: ['x'] },
      [1, 3, 5],
    ],
    ['x,y\n<1,1\n<1,2\n<1,3\n2,4\n', /^Line 2 .*not a number/],
    ['x,y\n#DIV/0!,1\n2,2\n3,3\n', /^Line 2 .*not a number/, { na: ['#DIV/0!'] }, [Number.NaN, 2, 3]],
    ['n,x\na,1\n",2\n",3\nb,4\n', /^Line 3 .*quote that joins/, { allRows: true }, [1, 3, 4]],
    ['n,x\na,1\nb,2\nTotal,3\nMean,1.5\n', /^Line 4 .*summary/, { skip: [4, 5] }, [1, 2]],
    ['n,x\na,1\nb,2\nAll,3\nA footnote,\n', /^Line 4 .*summary/],
    [',n,x\n0,a,1\n1,b,2\n2,Total,3\n', /^Line 4 .*summary/],
    ['n,x\na,1\nb,2\nSubtotal,3\nc,4\nSubtotal,4\nd,5\n', /^Line 4 .*skip: \[4, 6\]/, { skip: [4, 6] }, [1, 2, 4, 5]],
    ['r,n,x\nE,a,1\nE,b,2\nE, TOTAL: ,9\nW,c,4\n', /^Line 4 .*summary/, { allRows: true }, [1, 2, 9, 4]],
    ['r,x\nEast,1\nEast,2\nEast Total,3\nWest,4\n', /^Line 4 .*summary/, { skip: [4] }, [1, 2, 4]],
    ['r,x\nE,10\nE,21\nE Total,35\nW,40\nW Total,40\n', /skip: \[4, 6\]/, { skip: [4, 6] }, [10, 21, 40]],
    ['r,x\na,100\nb,210\nSum,311\nc,40\n', /^Line 4 .*summary/, { skip: [4] }, [100, 210, 40]],
    ['r,x\na,1\nb,2\nSum,3\nc,0\nSum,0\ne,1\n', /skip: \[4, 6\]/, { skip: [4, 6] }, [1, 2, 0, 1]],
    ['r,x\nN,8\nSum,8\nE,1\nE,2\nSum,3\nW,4\n', /skip: \[3, 6\]/, { skip: [3, 6] }, [8, 1, 2, 4]],
    ['m,x,rate\nJan,1,.5\nFeb,2,.7\nQ1 total,3,.1\nApr,4,.2\n', /^Line 4 .*summary/, { skip: [4] }, [1, 2, 4]],
    ['x;y\n2.5;1\n3.5;1\n2,5;2\n', /^Line 4 .*decimal mark is "."/],
    ['x,y\n01/02/2024,1\n', /^Line 2 .*dates: 'dmy'/, { dates: 'dmy' }, [Date.UTC(2024, 1, 1)]],
    ['x,y\n2024-02-30,1\n', /^Line 2 .*cannot be read as a date/],
    ['x,y\n1,1\nsoon,2\n3,3\n', /^Line 3 .*"soon".*na: \["soon"\]/, { na: ['soon'] }, [1, Number.NaN, 3]],
    ['x,y\nsoon,1\n2,2\n3,3\n', /^Line 2 .*categories: \["x"\]/, { categories: ['x'] }, ['soon', '2', '3']],
    ['x,y\nkg,m\n1,2\n3,4\n', /^Line 2 .*skip/, { skip: [2] }, [1, 3]],
    ['x,y\n1,1\n0x10,2\n', /^Line 3 .*not a number/],
    ['x,y\n5%,1\n6,2\n', /^Line 3 .*are in %/],
    ['x,y\n1,2\n3\n4,5\n', /^Line 3 of t.csv has 1 cell.*skip: \[3\]/, { skip: [3] }, [1, 4]],
    ['x,y\n1,2\n3,4,5\n6,7\n', /^Line 3 of t.csv has 3 cells/],
    ['x,y,z\n1,2\n3,4\n', /^Line 2 of t.csv has 2 cells/],
    ['x,y\n1,2,3\n4,5,6\n', /^Line [12] of t.csv/],
    ['n,x\na,1\nb,2\nTotal,3\n', /^Line 4 .*summary/, { skip: [4] }, [1, 2]],
    ['n,x\n"a\nb",1\n"c,2\nd,3\n', /^Line 4 .*quote/],
    ['n,x\na,1\n#b,2\nc,3\n', /^Line 3 .*comment.*allRows/, { allRows: true }, [1, 2, 3]],
  ];
  test.each(CASES)('%j', async (text, message, options, values) => {
    await expect(read(text)).rejects.toThrow(message);
    if (options) expect((await read(text, options)).x).toEqual(values);
  });

  test('a subtotal after one that was skipped, in a column that is not read', async () => {
    const text = 'n,x\na,1\nb,2\nSum,3\nc,4\nd,5\nSum,9\ne,6\n';
    await expect(read(text, { columns: ['x'], skip: [4] })).rejects.toThrow(/^Line 7 .*summary/);
    expect(await read(text, { columns: ['x'], skip: [4, 7] })).toEqual({ x: [1, 2, 4, 5, 6] });
    await expect(read('year,x\n2020,1\nMean,7\n2021,2\n', { columns: ['x'] })).rejects.toThrow(/^Line 3 .*summary/);
  });

  test('a subtotal far down a file', async () => {
    const text = `n,x\n${'a,2\n'.repeat(150_000)}Sum,300000\nb,1\n`;
    await expect(read(text)).rejects.toThrow(/^Line 150002 .*summary/);
  });

  test('but not a level or a name that only sounds like a summary', async () => {
    const text = 'n,x\nGood,1\nPoor,3\nAverage,5\nTotal Recall,2\nAll,4\n,6\nAverage,21\n"Population, total",8\nz,9\n';
    expect((await read(text)).x).toEqual([1, 3, 5, 2, 4, 6, 21, 8, 9]);
  });

  test('a first line of numbers', async () => {
    await expect(read('1,2\n3,4\n')).rejects.toThrow(/^Line 1 .*header: 1.*header: false/);
    expect(await read('1,2\n3,4\n', { header: false })).toEqual({ x0: [1, 3], x1: [2, 4] });
    expect(await read('1,2\n3,4\n', { header: 1 })).toEqual({ 1: [3], 2: [4] });
  });

  test('a header that sorting has moved among the rows', async () => {
    const text = '1,2\n3,4\nx,y\n5,6\n';
    await expect(read(text, { columns: ['x', 'y'] })).rejects.toThrow(/^Line 2 .*above the header.*header: 3/);
    expect(await read(text, { header: 3 })).toEqual({ x: [5], y: [6] });
  });

  test('another encoding', async () => {
    for (const [encoding, label] of [
      ['latin1', 'windows-1252'],
      ['utf16le', 'utf-16le'],
    ] as const) {
      const bytes = Buffer.from('é,y\n1,2\n', encoding);
      await expect(readTable(bytes)).rejects.toThrow(/encoding/);
      expect(plain(await readTable(bytes, { encoding: label }))).toEqual({ é: [1], y: [2] });
    }
  });
});

test('a space groups thousands only if the header is one name', async () => {
  expect(await read('x y\n1 200\n2 300\n')).toEqual({ x: [1, 2], y: [200, 300] });
  expect(await read('x\n1 200\n2 300\n')).toEqual({ x: [1200, 2300] });
});

test('another column settles the decimal mark where the delimiter agrees', async () => {
  expect((await read('x;y\n9,705;1,5\n')).x).toEqual([9.705]);
  expect((await read('x;y\n9.705;1,5\n')).x).toEqual([9705]);
  expect((await read('x,y\n"9,705",1.5\n')).x).toEqual([9705]);
});

test('in a table of one column, a blank line is a missing value, except at the end', async () => {
  expect(await read('x\n1\n\n""\n4\n\n\n')).toEqual({ x: [1, Number.NaN, Number.NaN, 4] });
});

test('skip passes over the units of several files, but not a row of one of them', async () => {
  const [units, plainRows] = ['x,y\nkg,m\n1,2\n3,4\n', 'x,y\n5,6\n7,8\n'].map(file);
  expect([...(await readTable([units, units], { skip: [2] })).x]).toEqual([1, 3, 1, 3]);
  await expect(readTable([units, plainRows], { skip: [2] })).rejects.toThrow(/^Line 2 of t.csv is a row/);
});

test('a name may differ in case or accents, unless that is ambiguous', async () => {
  expect(await read('RE\u0301GION,y\n1,2\n', { columns: ['région'] })).toEqual({ région: [1] });
  expect(await read('x,X\n1,2\n', { columns: ['X'] })).toEqual({ X: [2] });
  await expect(read('ab,AB\n1,2\n', { columns: ['Ab'] })).rejects.toThrow(/Choose one of "ab", "AB"/);
  await expect(fitLinear(openTable(file('x,y\n1,2\n2,3\n3,5\n')), { target: 'y', features: ['Y'] })).rejects.toThrow(
    /one column/,
  );
  expect(Object.keys(await read('__proto__,y\n1,2\n'))).toEqual(['__proto__', 'y']);
});

describe('a long file', () => {
  const ROWS = 30_000;
  const rows = Array.from(
    { length: ROWS },
    (_, row) => `${row},"é ""${row % 3}""${row % 1000 ? '' : '\r\n'}!",${2 * row + 1}`,
  );
  const text = `x,note,y\r\n${rows.join('\r\n')}\r\n`;

  test('gives every row, however its bytes arrive', async () => {
    for (const size of [997, 1 << 20]) {
      const { x, note } = await readTable(inChunks(Buffer.from(text), size));
      expect([...x].every((value, row) => value === row) && x.length).toBe(ROWS);
      expect(note.slice(29_000, 29_002)).toEqual(['é "2"\n!', 'é "0"!']);
    }
  });

  test('names the line of a late stray word, in a column that is used', async () => {
    const table = openTable(file(`${text}soon,a,1\r\n`));
    await expect(fitLinear(table, { target: 'y', features: ['x'] })).rejects.toThrow(
      /^Line 30032 of t.csv, column "x"/,
    );
    expect((await readTable(file(`${text}soon,a,1\r\n`), { columns: ['y'] })).y.length).toBe(ROWS + 1);
    await expect(readTable(file(`${text}Total,,1\r\n`), { columns: ['y'] })).rejects.toThrow(/^Line 30032 .*summary/);
  });

  test("finds the line of an error's row", async () => {
    const table = openTable(file(`${text},a,1\r\n`));
    const error = await fitLinear(table, { target: 'y', features: ['x'] }).catch((error) => error);
    expect(table.locate(error.row)).toBe('line 30032 of t.csv');
  });

  test('stops at a signal, and releases its stream', async () => {
    const [controller, state] = [new AbortController(), { closed: false }];
    async function* endless() {
      try {
        for (yield Buffer.from('x,y\n'); ; ) yield Buffer.from('1,2\n'.repeat(10_000));
      } finally {
        state.closed = true;
      }
    }
    const reading = async () => {
      for await (const _ of openTable(endless(), { signal: controller.signal })) controller.abort(new Error('enough'));
    };
    await expect(reading()).rejects.toThrow('enough');
    expect(state.closed).toBe(true);
  });
});

test('a bad source or option is named', async () => {
  await expect(readTable('test/io/absent.csv')).rejects.toThrow(
    'test/io/absent.csv cannot be read: there is no such file.',
  );
  await expect(readTable(file(''))).rejects.toMatchObject({ code: 'NO_ROWS' });
  await expect(readTable(file('PK\x03\x04'))).rejects.toThrow(/zip archive/);
  expect(() => openTable(7 as never)).toThrow(/The source is 7/);
  expect(() => openTable('a.csv', { delimiter: ',,' })).toThrow(/delimiter must be one character/);
  const once = openTable(inChunks(Buffer.from('x,y\n1,2\n2,3\n3,5\n'), 4));
  await fitLinear(once, { target: 'y' });
  await expect(fitLinear(once, { target: 'y' })).rejects.toThrow(/read already/);
});
