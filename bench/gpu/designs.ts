import { gaussian, polynomial, randomFourier } from 'gramian';
import type { Design } from '../../src/backend/design.ts';
import { designOf } from '../../src/backend/placement.ts';
import { survey } from '../../src/backend/survey.ts';
import { finish } from '../../src/base/steps.ts';
import { toDataset } from '../../src/rows/dataset.ts';
import { toTable } from '../../src/rows/table.ts';
import { isLinear, type Problem } from '../problems/problem.ts';

function basisOf(problem: Problem) {
  const basis = isLinear(problem) ? problem.basis : undefined;
  if (basis?.kind === 'randomFourier') return randomFourier({ count: basis.phases.length, width: basis.width });
  if (basis?.kind === 'gaussian') return gaussian({ centers: basis.centers, width: basis.width });
  return basis && polynomial({ degree: basis.degree });
}

/** A problem as the GPU's kernels take it. */
export function designFor(problem: Problem): Design {
  const y = isLinear(problem) ? toTable('y', problem.y) : undefined;
  return survey(finish(designOf(finish(toDataset({ x: toTable('x', problem.x), y })), basisOf(problem))), true);
}
