import { expect } from 'chai';
import {
  accumulate,
  type Basis,
  type BasisFunction,
  bspline,
  custom,
  fitLinear,
  fourier,
  gaussian,
  join,
  polynomial,
  randomFourier,
  solveLinear,
} from 'gramian';
import { isPlacedBasis, withFunctions } from '../../src/basis/restore.ts';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectError } from '../support/expect.ts';

const x = [
  [1, 5],
  [2, 3],
  [-3, 4],
  [4, 1],
];
const y = [1, 2, 4, 3];
const fitting = (basis: unknown) => () => fitLinear(x, y, { basis: basis as Basis });
const own = (evaluate: unknown, outputs = 1) => custom({ name: 'own', evaluate: evaluate as BasisFunction, outputs });

const cases: Case[] = [
  {
    name: 'a bad option is named',
    async run() {
      const calls: [call: () => unknown, option: string][] = [
        [() => gaussian({ width: 1 } as never), 'count'],
        [() => gaussian({ centers: [1], width: 1, count: 2 }), 'count'],
        [() => gaussian({ count: 2, domain: [3, 3] }), 'domain'],
        [() => bspline({ count: 2 }), 'count'],
        [() => bspline({ knots: [0, 2, 2] }), 'knots'],
        [() => bspline({ count: 20, degree: 11 }), 'degree'],
        [() => fourier({ period: 0 }), 'period'],
        [() => randomFourier({ count: 2, width: 1, seed: 0.5 }), 'seed'],
        [() => custom({ name: 'f' } as never), 'evaluate'],
        [() => join([]), 'parts'],
        [() => join([fourier({ period: 1 }) as never]), 'parts'],
        [() => join([{ columns: -1 }]), 'columns'],
        [() => join([{ basis: join([{}]) as never }]), 'basis'],
        [fitting({ kind: 'bspline', knots: [2, 1] }), 'basis'],
        [fitting({ kind: 'toString' }), 'basis'],
      ];
      for (const [call, option] of calls) expect((await expectError(call, 'INVALID_OPTION')).option).to.equal(option);
    },
  },
  {
    name: 'a basis that does not suit the columns is refused',
    async run() {
      await expectError(fitting(join([{ columns: 2 }])), 'COLUMN', 'column 2', '2 columns');
      await expectError(
        () => fitLinear({ a: y, b: y }, y, { basis: join([{ columns: ['a', 0, 'c'] }]) }),
        'COLUMN',
        '"c"',
      );
      await expectError(fitting(gaussian({ centers: [0], width: 1 })), 'SHAPE', 'gaussian');
      await expectError(() => fitLinear([range(200, () => 1)], [1], { basis: polynomial({ degree: 9 }) }), 'TOO_WIDE');
      const narrow = [1e16, 1e16 + 16, 1e16, 1e16 + 16];
      await expectError(() => fitLinear(narrow, y, { basis: bspline({ count: 29 }) }), 'OUT_OF_RANGE', 'knots');
    },
  },
  {
    name: 'a custom function’s faults are named, with the x that caused them',
    async run() {
      await expectError(fitting(own(([a]: number[]) => Math.log(a))), 'BASIS_FUNCTION', '"own"', 'NaN', '[-3, 4]');
      await expectError(fitting(own(() => [1, 2], 3)), 'BASIS_FUNCTION', '3 outputs', 'returned 2');
      await expectError(fitting(own(async () => 1)), 'BASIS_FUNCTION', 'Promise');
      const thrown = await expectError(fitting(own(() => JSON.parse('{'))), 'BASIS_FUNCTION', 'threw');
      expect(thrown.cause).to.be.instanceOf(SyntaxError);
    },
  },
  {
    name: 'columns in the caller’s units that cannot be squared are refused, not taken for constants',
    async run() {
      for (const size of [1e-200, 1e200]) {
        await expectError(fitting(own(([a]: number[]) => a * size)), 'OUT_OF_RANGE');
        const scaled = x.map(([a, b]) => [a, b * size]);
        const basis = join([{ columns: 0, basis: fourier({ period: 9 }) }, { columns: 1 }]);
        expect((await expectError(() => fitLinear(scaled, y, { basis }), 'OUT_OF_RANGE')).column).to.equal(2);
      }
    },
  },
  {
    name: 'cloned Moments solve without their custom function, and predict once it is supplied',
    async run() {
      const evaluate: BasisFunction = ([a, b]) => a * b;
      const targets = x.map(([a, b]) => 2 + 3 * a * b);
      const cloned = structuredClone(await accumulate(x, targets, { basis: join([{ basis: own(evaluate) }]) }));
      expectClose(solveLinear(cloned).coefficients, [3], 1e-12);
      await expectError(() => solveLinear(cloned).predict(x), 'BASIS_FUNCTION', '"own"', 'functions');
      const whole = solveLinear({ ...cloned, basis: withFunctions(cloned.basis, { own: evaluate }) });
      expectClose(await whole.predict([[10, 10]]), [302], 1e-12);
    },
  },
  {
    name: 'only a basis that is placed on its columns passes for a model’s',
    async run() {
      const bases = [
        polynomial({ degree: 2 }),
        gaussian({ count: 5, domain: [0, 1] }),
        randomFourier({ count: 5, width: 1 }),
        join([{ columns: 1, basis: bspline({ count: 5 }) }]),
      ];
      for (const basis of bases) {
        const placed = JSON.parse(JSON.stringify((await accumulate(x, { basis })).basis));
        const verdicts = [
          [placed, 2, 5],
          [placed, 1, 5],
          [placed, 2, 6],
          [basis, 2, 5],
        ] as const;
        expect(verdicts.map(([value, inputs, count]) => isPlacedBasis(value, inputs, count))).to.deep.equal([
          true,
          false,
          false,
          false,
        ]);
      }
    },
  },
];

export const refusalCases = cases.map((each): Case => ({ ...each, backends: ['cpu'] }));
