// What the page needs of each thing that it can do with a file, and the parts that their results share.
import type { Diagnostics, Term } from 'gramian';
import { button, copyButton, el, exportButtons, scroller, table } from '../ui/dom.ts';
import { count, digits } from '../ui/format.ts';
import { card, wide } from '../ui/layout.ts';
import type { Call } from '../work/runner.ts';
import type { Roles } from './columns.ts';
import type { FileRequest } from './rows.ts';

export interface Analysis {
  readonly roles: Roles;
  /** The settings that only some analyses have. */
  readonly settings: readonly string[];
  /** Where “Try a sample” leads. */
  readonly sampleQuery: string;
  readonly elements: readonly HTMLElement[];
  /** `show` puts the result into `elements`. */
  run(call: Call, request: FileRequest): Promise<{ diagnostics: Diagnostics; ms: number; show(): void }>;
}

export const sampleNote = (plotted: number, fitted: number) =>
  plotted < fitted ? `${count(plotted)} rows, drawn at random, are plotted.` : '';

const pValue = (p: number | null) => (p !== null && p < 1e-16 ? '< 1e-16' : digits(p, 2));

export function summaryTable(terms: readonly Term[], statistic: 't' | 'z'): HTMLElement {
  const rows = terms.map(({ name, estimate, standardError, t, p, lower, upper }) => [
    name,
    ...[digits(estimate, 6), digits(standardError), digits(t), pValue(p), digits(lower), digits(upper)],
  ]);
  return table('Summary', ['Term', 'Estimate', 'Std. error', statistic, 'p', '95% from', 'to'], rows);
}

/** Every name from the file goes through this, and so cannot leave its string. */
export const literal = (value: unknown) => JSON.stringify(value);

export const list = (names: readonly string[]) => `[${names.map(literal).join(', ')}]`;

interface Program {
  /** The fit comes first. */
  readonly imports: readonly string[];
  readonly options: readonly (string | false | undefined)[];
  readonly printed: string;
}

/** A Node program that repeats a fit. */
export function programFor({ file, reading, missing, backend }: FileRequest, program: Program): string {
  const options = [
    ...program.options,
    missing === 'drop' && 'missing: "drop"',
    backend !== 'auto' && `backend: ${literal(backend)}`,
  ];
  // The leading ./ keeps a name such as data:1.csv from being taken for a URL.
  const source = [`./${file.name}`, ...(Object.keys(reading).length > 0 ? [reading] : [])];
  return [
    `import { ${program.imports.join(', ')} } from "gramian";`,
    'import { openTable } from "gramian/io";',
    '',
    `const table = openTable(${source.map(literal).join(', ')});`,
    `const model = await ${program.imports[0]}(table, {`,
    ...options.filter(Boolean).map((option) => `  ${option},`),
    '});',
    `console.log(${program.printed});`,
    '',
  ].join('\n');
}

/** The code of a fit, and its saved model. */
export function exportCard() {
  const code = el('code');
  const link = el('a', { download: 'model.json' });
  const buttons = exportButtons(
    button('Download the model', () => link.click(), 'primary'),
    copyButton('Copy the code', () => code.textContent ?? ''),
  );
  return {
    element: wide(card('The same fit in code', scroller('Code', el('pre', {}, code)), buttons)),
    show(program: string, saved: string) {
      code.textContent = program;
      URL.revokeObjectURL(link.href);
      link.href = URL.createObjectURL(new Blob([saved], { type: 'application/json' }));
    },
  };
}
