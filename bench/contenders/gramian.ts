import { fitLinear, fitPca, gaussian, polynomial, randomFourier } from 'gramian';
import {
  type Answer,
  type Basis,
  type Diagnostics,
  isLinear,
  type LinearProblem,
  type PcaProblem,
} from '../problems/problem.ts';
import type { Call, Contender, Settings } from './contender.ts';

export function toBasis(basis: Basis) {
  if (basis.kind === 'polynomial') return polynomial({ degree: basis.degree });
  if (basis.kind === 'randomFourier')
    return { ...randomFourier({ count: basis.phases.length, width: basis.width }), ...basis };
  return gaussian({ centers: basis.centers, width: basis.width });
}

/** For `predict` and `transform`, which report their diagnostics through a callback. */
function applying(
  fit: Answer['fit'],
  apply: (onDiagnostics: (diagnostics: Diagnostics) => void) => Promise<Float64Array>,
): Call {
  return async () => {
    const answer: Answer = { fit };
    answer.output = await apply((diagnostics) => {
      answer.diagnostics = diagnostics;
    });
    return answer;
  };
}

async function prepareLinear({ task, x, y, weights, basis, alpha }: LinearProblem, settings: Settings): Promise<Call> {
  const options = { ...settings, weights, alpha, basis: basis && toBasis(basis) };
  if (task === 'fitLinear') {
    return async () => {
      const { intercept, coefficients, diagnostics } = await fitLinear(x, y, options);
      return { fit: { intercept, coefficients }, diagnostics };
    };
  }
  const model = await fitLinear(x, y, options);
  const { intercept, coefficients } = model;
  return applying({ intercept, coefficients }, (onDiagnostics) => model.predict(x, { ...settings, onDiagnostics }));
}

async function preparePca({ task, x, components: count }: PcaProblem, settings: Settings): Promise<Call> {
  const options = { ...settings, components: count };
  if (task === 'fitPca') {
    return async () => {
      const { components, explainedVariance, mean, diagnostics } = await fitPca(x, options);
      return { fit: { components, explainedVariance, mean }, diagnostics };
    };
  }
  const pca = await fitPca(x, options);
  const { components, explainedVariance, mean } = pca;
  return applying(
    { components, explainedVariance, mean },
    async (onDiagnostics) => (await pca.transform(x, { ...settings, onDiagnostics })).data,
  );
}

export const gramian: Contender = {
  prepare: (problem, settings) =>
    isLinear(problem) ? prepareLinear(problem, settings) : preparePca(problem, settings),
};
