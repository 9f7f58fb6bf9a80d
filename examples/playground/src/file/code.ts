import type { FileRequest } from './tasks.ts';

/** Every name from the file goes through this, and so cannot leave its string. */
const literal = (value: unknown) => JSON.stringify(value);

const list = (names: readonly string[]) => `[${names.map(literal).join(', ')}]`;

/** The columns of the polynomial. Categories stay out of it, since the square of an indicator is the indicator. */
export const raisedColumns = ({ features, texts, degree }: FileRequest) =>
  degree > 1 ? features.filter((name) => !texts.includes(name)) : [];

function basisCode(request: FileRequest): { imports: string[]; code?: string } {
  const [numbers, powers] = [raisedColumns(request), `polynomial({ degree: ${request.degree} })`];
  if (numbers.length === 0) return { imports: [] };
  if (request.texts.length === 0) return { imports: ['polynomial'], code: powers };
  const parts = [`{ columns: ${list(numbers)}, basis: ${powers} }`, `{ columns: ${list(request.texts)} }`];
  return { imports: ['join', 'polynomial'], code: `join([\n${parts.map((part) => `    ${part},\n`).join('')}  ])` };
}

/** A Node program that repeats a fit. */
export function codeFor(request: FileRequest): string {
  const { file, reading, target, features, alpha, missing, backend } = request;
  const basis = basisCode(request);
  const options = [
    `target: ${literal(target)}`,
    `features: ${list(features)}`,
    basis.code && `basis: ${basis.code}`,
    alpha > 0 && `alpha: ${alpha}`,
    missing === 'drop' && 'missing: "drop"',
    backend !== 'auto' && `backend: ${literal(backend)}`,
  ];
  // The leading ./ keeps a name such as data:1.csv from being taken for a URL.
  const source = [`./${file.name}`, ...(Object.keys(reading).length > 0 ? [reading] : [])];
  return [
    `import { ${['fitLinear', ...basis.imports, 'summarize'].join(', ')} } from "gramian";`,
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
