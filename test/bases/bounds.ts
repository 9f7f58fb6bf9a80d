// The contract rests on each program's bound on its own error, so that is held to the exact functions too.

import { expect } from 'chai';
import { type Basis, bspline, fourier, randomFourier } from 'gramian';
import { designOf } from '../../src/backend/placement.ts';
import { finish } from '../../src/base/steps.ts';
import { bindProgram } from '../../src/basis/bind.ts';
import type { BasisProgram } from '../../src/basis/program.ts';
import { toDataset } from '../../src/rows/dataset.ts';
import { toTable } from '../../src/rows/table.ts';
import { withWorkspace } from '../../src/simd/workspace.ts';
import type { Case } from '../contract/case.ts';
import { exactDesign } from '../oracle/design.ts';
import { real, toNumber } from '../oracle/real.ts';
import { range } from '../support/arrays.ts';
import { sample, timestamp, unit } from './support.ts';

const ROWS = 21;
const wider = (value: number) => 3 * value - 1;

const programs: Record<string, [Basis, ...columns: ((uniform: number) => number)[]]> = {
  'splines of degree 10': [bspline({ knots: [0.1, 0.3, 0.35, 0.9], degree: 10 }), unit],
  'splines that go on straight': [bspline({ knots: [0.1, 0.3, 0.35, 0.9], extrapolation: 'linear' }), wider],
  'splines that go on as cubics': [bspline({ knots: [0.1, 0.3, 0.35, 0.9], extrapolation: 'continue' }), wider],
  'forty harmonics of timestamps': [fourier({ period: 365.2422, harmonics: 40 }), timestamp],
  'waves of a few turns': [randomFourier({ count: 9, width: 0.1 }), wider, wider, wider],
  'waves of a billion turns': [randomFourier({ count: 9, width: 100 }), timestamp, wider],
};

function evaluate(program: BasisProgram, x: number[][], wide: boolean): Float64Array[] {
  return withWorkspace((space) => {
    const from = space.copyIn(Float64Array.from([...x, x[0]].flat()));
    const [hi, lo] = [0, 0].map(() => space.zeros((ROWS + 1) * program.count));
    bindProgram(program, space, x[0].length, ROWS, wide)(from, ROWS, hi, wide ? lo - hi : 0);
    return [hi, lo].map((address) => space.readRows(address, program.count, ROWS, program.count).slice());
  });
}

export const boundCases = Object.entries(programs).map<Case>(([label, [given, ...columns]]) => ({
  name: `${label} are within their error bounds, in float64 and in double-double`,
  backends: ['cpu'],
  run() {
    const { x } = sample(ROWS, ...columns);
    const design = finish(designOf(finish(toDataset({ x: toTable('x', x) })), given));
    const program = design.program as BasisProgram;
    const exact = exactDesign(x, { kind: 'placed', basis: design.basis });
    const rms = (valueAt: (row: number) => bigint) =>
      Math.hypot(...range(ROWS, (row) => toNumber(valueAt(row)))) / Math.sqrt(ROWS);
    for (const wide of [false, true]) {
      const [hi, lo] = evaluate(program, x, wide);
      for (let j = 0; j < program.count; j++) {
        const error = rms(
          (row) => real(hi[row * program.count + j]) + real(lo[row * program.count + j]) - exact[row][j],
        );
        const bound = program.error(
          j,
          rms((row) => exact[row][j]),
          wide,
        );
        expect(error, `function ${j}`).to.be.at.most(bound);
      }
    }
  },
}));
