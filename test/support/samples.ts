// Type-checks and runs the manual's code samples: all of them in one compilation, one bundle and one process.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import ts from 'typescript';
import { bundle } from '../../scripts/bundle.ts';
import type { Block } from './manual.ts';

const folder = resolve('.cache/samples');

export interface Outcome {
  typeErrors: string[];
  failure: string | null;
}

export const isScript = ({ language }: Block) => /^(ts|js|typescript|javascript)$/.test(language);

function typeErrorsOf(files: string[]): string[][] {
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, resolve('.'));
  const program = ts.createProgram([...files, 'src/modules.d.ts'], { ...options, noEmit: true, noUnusedLocals: false });
  return files.map((name) => {
    const file = program.getSourceFile(name);
    const found = [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)];
    return found.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'));
  });
}

/** They run in the scratch folder, so a sample may write files. */
async function failuresOf(files: string[]): Promise<(string | null)[]> {
  const entry = join(folder, 'samples.js');
  writeFileSync(
    entry,
    `import { writeFileSync } from 'node:fs';
    const failures = [];
    for (const run of [${files.map((file) => `() => import(${JSON.stringify(file)})`)}]) {
      failures.push(await run().then(() => null, String));
    }
    writeFileSync('failures.json', JSON.stringify(failures));`,
  );
  execFileSync(process.execPath, [await bundle(entry)], {
    cwd: folder,
    stdio: ['ignore', 'ignore', 'pipe'],
    timeout: 120_000,
  });
  return JSON.parse(readFileSync(join(folder, 'failures.json'), 'utf8'));
}

function writeModule(name: string, code: string): string {
  const file = join(folder, `${name.replace(/\W/g, '-')}.ts`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, `${code}\nexport {};\n`);
  return file;
}

/** What a sample exports, for a test to call. */
export const importSample = (name: string, code: string) => import(writeModule(name, code));

export async function trySamples(samples: Block[]): Promise<Map<string, Outcome>> {
  rmSync(folder, { recursive: true, force: true });
  const files = samples.map(({ place, code }) => writeModule(place, code));
  const [typeErrors, failures] = [typeErrorsOf(files), await failuresOf(files)];
  return new Map(samples.map(({ place }, i) => [place, { typeErrors: typeErrors[i], failure: failures[i] }]));
}
