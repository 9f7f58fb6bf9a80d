import type { FileRequest } from './tasks.ts';

/** Every name from the file goes through this, and so cannot leave its string. */
const literal = (value: unknown) => JSON.stringify(value);

/** A Node program that repeats a fit. */
export function codeFor({ file, reading, target, features, degree, alpha, missing, backend }: FileRequest): string {
  const options = [
    `target: ${literal(target)}`,
    `features: [${features.map(literal).join(', ')}]`,
    degree > 1 && `basis: polynomial({ degree: ${degree} })`,
    alpha > 0 && `alpha: ${alpha}`,
    missing === 'drop' && 'missing: "drop"',
    backend !== 'auto' && `backend: ${literal(backend)}`,
  ];
  // The leading ./ keeps a name such as data:1.csv from being taken for a URL.
  const source = [`./${file.name}`, ...(Object.keys(reading).length > 0 ? [reading] : [])];
  return [
    `import { fitLinear, ${degree > 1 ? 'polynomial, ' : ''}summarize } from "gramian";`,
    'import { openTable } from "gramian/io";',
    '',
    `const table = openTable(${source.map(literal).join(', ')});`,
    'const model = await fitLinear(table, {',
    ...options.filter(Boolean).map((option) => `  ${option},`),
    '});',
    'console.log(String(summarize(model)));',
    '',
  ].join('\n');
}
