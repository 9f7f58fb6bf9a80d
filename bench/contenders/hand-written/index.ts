import type { Matrix } from '../../linalg/dense.ts';
import { isLinear } from '../../problems/problem.ts';
import type { Contender } from '../contender.ts';
import type { Engine } from '../engines/engine.ts';
import { plainEngine } from '../engines/plain.ts';
import { fitLinear, predict } from './linear.ts';
import { fitPca, transform } from './pca.ts';

/** What a programmer who knows the methods would write today on top of one library's matrix product. */
export function handWritten(engine: Engine): Contender {
  return {
    start: engine.start,
    async prepare(problem) {
      // Only the linear fit is ever given nested arrays.
      const x = problem.x as Matrix;
      if (isLinear(problem)) {
        if (problem.task === 'fitLinear') return async () => ({ fit: await fitLinear(engine, problem) });
        const fit = await fitLinear(plainEngine, problem);
        return () => ({ fit, output: predict(x, fit) });
      }
      if (problem.task === 'fitPca') return async () => ({ fit: await fitPca(engine, x, problem.components) });
      const fit = await fitPca(plainEngine, x, problem.components);
      return async () => ({ fit, output: await transform(engine, x, fit) });
    },
  };
}
