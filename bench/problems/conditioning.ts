import { conditionedDesign, curve, gaussians, linearTarget } from './generate.ts';
import { Random } from './random.ts';
import type { Workload } from './workloads.ts';

export const ROWS = 131_072;
export const COLUMNS = 32;

/** Problems of one size and rising difficulty. */
export const CONDITIONING: Workload[] = [
  ...[0, 2, 3, 4, 7, 10].map((exponent) => ({
    id: `1e${exponent}`,
    title: `Condition ${exponent ? `1e${exponent}` : 1}`,
    create() {
      const random = new Random(exponent);
      return linearTarget(random, conditionedDesign(random, ROWS, COLUMNS, 10 ** exponent));
    },
  })),
  {
    id: 'gaussian',
    title: 'Gaussians, width = spacing',
    create: () => curve(new Random(1), ROWS, gaussians(COLUMNS)),
  },
];
