// The machines here are made up: each is the time that it would take over a job's load.

import { expect } from 'chai';
import { type Basis, bspline, gaussian, polynomial, randomFourier, upload } from 'gramian';
import { designOf } from '../../src/backend/placement.ts';
import { survey } from '../../src/backend/survey.ts';
import { finish } from '../../src/base/steps.ts';
import { CostModel, type Load } from '../../src/routing/cost.ts';
import { gramLoadOf } from '../../src/routing/load.ts';
import { Route } from '../../src/routing/route.ts';
import { readCall } from '../../src/rows/call.ts';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';

const dataOf = (x: unknown, y: unknown) => finish(readCall({ caller: 'test', rules: {}, target: 'required' }, [x, y]));

/** A fit's load, from a few of its rows. */
function loadOf(rows: number, x: unknown, { basis, threads = 1 }: { basis?: Basis; threads?: number } = {}): Load {
  const design = survey(finish(designOf(dataOf(x, range(600, Number)), basis)), false);
  return { ...gramLoadOf({}, { ...design, data: { ...design.data, rows } }), threads };
}
const columns = (cols: number) => ({ data: new Float64Array(600 * cols).map((_, at) => at), rows: 600, cols });

/** Milliseconds a call, then nanoseconds a value and a multiply-add. */
type Speeds = Record<'cpu' | 'gpu', [call: number, value: number, product: number]>;
const MACHINES: Record<string, Speeds> = {
  'a workstation with a large card': { cpu: [0.05, 0.4, 0.04], gpu: [1, 0.8, 0.0003] },
  'a phone': { cpu: [0.5, 4, 0.4], gpu: [10, 5, 0.02] },
  'a server with a feeble GPU': { cpu: [0.05, 0.5, 0.04], gpu: [5, 3, 0.1] },
  'a browser whose readbacks are slow': { cpu: [0.1, 0.9, 0.07], gpu: [100, 2, 0.004] },
};

function timeOn(speeds: Speeds, side: 'cpu' | 'gpu', load: Load): number {
  const [call, value, product] = speeds[side];
  const work = load[side].work / (side === 'cpu' ? load.threads : 1);
  return call + (load[side].values * value + work * product) / 1e6;
}

/** Runs the jobs in turn, and returns their time over that of the better backend for each. */
function regret(model: CostModel, speeds: Speeds, loads: Load[]): number {
  let [spent, least] = [0, 0];
  for (const load of loads) {
    const side = model.prefersGpu(load) ? 'gpu' : 'cpu';
    model.observe(side, load, timeOn(speeds, side, load));
    spent += timeOn(speeds, side, load);
    least += Math.min(timeOn(speeds, 'cpu', load), timeOn(speeds, 'gpu', load));
  }
  return spent / least;
}

const times = <Item>(count: number, items: Item[]) => range(count, () => items).flat();

const onCpu: Case[] = [
  ...Object.entries(MACHINES).map<Case>(([machine, speeds]) => ({
    name: `a few jobs teach it to come within 20% of the better backend on ${machine}`,
    run() {
      const shapes = [
        [1e6, 8],
        [1e6, 32],
        [1e4, 256],
        [1e5, 256],
        [6e4, 784],
      ];
      const loads = shapes.map(([rows, cols]) => loadOf(rows, columns(cols), { threads: 2 }));
      const model = new CostModel();
      regret(model, speeds, times(4, loads));
      expect(regret(model, speeds, loads)).to.be.below(1.2);
    },
  })),
  {
    name: 'a job that would not repay starting the GPU stays on the CPU, until it has come often enough',
    run() {
      const [model, load] = [new CostModel(), loadOf(10_000, columns(256))];
      const choices = range(20, () => model.prefersGpu(load));
      expect([choices[0], choices[19]]).to.deep.equal([false, true]);
      expect(new CostModel().prefersGpu(loadOf(1e6, columns(256)))).to.equal(true);
    },
  },
  {
    name: 'many threads keep a job on the CPU that one would hand over',
    run() {
      const choices = [1, 32].map((threads) => new CostModel().prefersGpu(loadOf(1e7, columns(128), { threads })));
      expect(choices).to.deep.equal([true, false]);
    },
  },
  {
    name: 'neither a slow compile nor one stalled job rules the GPU out',
    run() {
      const [model, load] = [new CostModel(), loadOf(1e6, columns(784))];
      for (const _ of ['compile', 'stall']) model.observe('gpu', load, 1e6);
      expect(model.prefersGpu(load)).to.equal(true);
      for (let stalls = 0; stalls < 3; stalls++) model.observe('gpu', load, 1e6);
      expect(model.prefersGpu(load)).to.equal(false);
    },
  },
  {
    name: "the CPU's shortcuts keep curves and categories, and other wide bases go to the GPU",
    run() {
      const choice = (x: unknown, basis?: Basis) => new CostModel().prefersGpu(loadOf(1e7, x, { basis }));
      const curves = [gaussian({ count: 128 }), bspline({ count: 128 }), polynomial({ degree: 40 })];
      expect(curves.map((basis) => choice(columns(1), basis))).to.deep.equal([false, false, false]);
      expect(choice({ kind: range(600, (row) => `kind ${row % 200}`) })).to.equal(false);
      expect(choice(columns(199))).to.equal(true);
      expect(choice(columns(2), gaussian({ count: 144 }))).to.equal(true);
      expect(choice(columns(8), randomFourier({ count: 512, width: 2 }))).to.equal(true);
    },
  },
  {
    name: 'only a job of one pass reports its time',
    run() {
      const reported = (passes: number) => {
        let reports = 0;
        Object.assign(new Route(), { passes, onTime: () => reports++ }).finish();
        return reports;
      };
      expect([1, 2].map(reported)).to.deep.equal([1, 0]);
    },
  },
];

export const routingCases: Case[] = [
  ...onCpu.map((each): Case => ({ ...each, backends: ['cpu'] })),
  {
    name: 'resident rows cost no upload',
    backends: ['webgpu'],
    async run({ options }) {
      const x = await upload(columns(32), options);
      try {
        const choices = [columns(32), x].map((input) => new CostModel().prefersGpu(loadOf(1e8, input, { threads: 4 })));
        expect(choices).to.deep.equal([false, true]);
      } finally {
        x.dispose();
      }
    },
  },
];
