// What the page needs of each thing that it can do with a file, and the parts that their results share.
import type { Diagnostics } from 'gramian';
import { button, copyButton, el, exportButtons, scroller } from '../ui/dom.ts';
import { count } from '../ui/format.ts';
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
