import { fitLinear, fitPca, gaussian, load, save, summarize } from 'gramian';
import { readTable } from 'gramian/io';

/** Small jobs with known answers, which between them load the WebAssembly, the shaders and each dependency. */
export async function fitAll(backend) {
  const table = await readTable(new Blob(['x,y\n1,1\n2,3\n3,2\n4,5\n5,4\n']));
  const line = await fitLinear(table, { target: 'y', backend });

  const x = Array.from({ length: 101 }, (_, k) => k / 100);
  const y = x.map((value) => 1 + 3 * Math.exp(-8 * (value - 0.5) ** 2));
  const bump = await fitLinear(x, y, { backend, basis: gaussian({ centers: [0.5], width: 0.25 }) });

  const rows = [-2, -1, 0, 1, 2].map((t) => [3 * t, -4 * t]);
  const pca = await fitPca(rows, { backend, components: 1 });
  return { line, bump, pca };
}

/** Fits with `fitAll`, or in whatever way `fitModels` does. Gives the results as JSON, or the error that stopped them. */
export async function report(backend, fitModels = fitAll) {
  try {
    const { line, bump, pca } = await fitModels(backend);
    return JSON.stringify({
      backend: line.diagnostics.backend,
      fallback: line.diagnostics.fallback ?? null,
      line: [line.intercept, ...line.coefficients, summarize(line).terms[1].p],
      bump: [...(await load(save(bump)).predict([0.5], { backend }))],
      pca: [...pca.explainedVariance, ...pca.components.data],
    });
  } catch ({ code, message }) {
    return JSON.stringify({ code, message });
  }
}
