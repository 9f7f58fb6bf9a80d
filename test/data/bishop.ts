// The curve-fitting example of Bishop's Pattern Recognition and Machine Learning, chapter 1.
import { fitLinear, polynomial } from 'gramian';
import type { Case } from '../contract/case.ts';
import { expectClose, expectDigits, expectPrinted } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import { readReference } from './sources.ts';

interface Table {
  book: string[];
  /** Solved to 60 digits, under each of several readings of the book. */
  computed: Record<string, { w: string[] }>;
}

export function bishopCases(): Case[] {
  const lines = readReference('prml/curvefitting.txt').trim().split('\n');
  const [x, t] = lines.map((line) => line.trim().split(/\s+/).map(Number));
  const tables: Record<string, Table> = JSON.parse(readReference('prml/tables.json'));

  return [
    ...[0, 1, 3, 9].map<Case>((degree) => ({
      name: `Table 1.1 at degree ${degree}`,
      async run({ options }) {
        const { book, computed } = tables[`1.1 M=${degree}`];
        const terms = termsOf(await fitLinear(x, t, { ...options, basis: polynomial({ degree }) }));
        expectDigits(terms, computed['x from file'].w.map(Number), 6);
        // The file rounds x to six digits, which moves the fifth digit of the book's degree-9 column.
        if (degree === 9) expectClose(terms, book.map(Number), 1e-5);
        else expectPrinted(terms, book);
      },
    })),
    ...[-18, 0].map<Case>((lnLambda) => ({
      name: `the ridge fit of Table 1.2 at ln λ = ${lnLambda}, with a free intercept`,
      async run({ options }) {
        const { w } = tables[`1.2 lnLambda=${lnLambda}`].computed['x from file, w0 not penalised'];
        const model = await fitLinear(x, t, {
          ...options,
          basis: polynomial({ degree: 9 }),
          alpha: Math.exp(lnLambda),
        });
        expectClose(termsOf(model), w.map(Number));
      },
    })),
  ];
}
