/** Entry of the one-file benchmark for a GPU host. It forks itself for each part, and for each contender. */
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { Command, Option } from 'commander';
import { PARTS, runPart } from './gpu/parts.ts';
import { HOST_FLAG } from './harness/node-runtime.ts';

const script = fileURLToPath(import.meta.url);

interface Flags {
  parts: string[];
  minutes: number;
  jobs: string;
  full?: boolean;
  child?: string;
}

/** A part that crashes or hangs costs the others nothing. Time that one leaves goes to those after it. */
function runInTurn({ parts, minutes, jobs, full }: Flags): void {
  const deadline = performance.now() + minutes * 60_000;
  const chosen = Object.keys(PARTS).filter((name) => name === 'adapter' || parts.includes(name));
  const outcomes: string[] = [];
  for (const [index, name] of chosen.entries()) {
    const start = performance.now();
    const shares = chosen.slice(index).reduce((sum, each) => sum + PARTS[each].share, 0);
    const timeout = Math.max(1, Math.floor(((deadline - start) * PARTS[name].share) / shares));
    const flags = [script, '--child', name, '--jobs', jobs, ...(full ? ['--full'] : [])];
    const { status, error } = spawnSync(process.execPath, flags, { stdio: 'inherit', timeout, killSignal: 'SIGKILL' });
    const outcome = status === 0 ? 'done' : error ? 'CUT SHORT' : 'FAILED';
    outcomes.push(`- ${name}: ${outcome} after ${Math.round((performance.now() - start) / 1000)} s`);
    if (status !== 0) process.exitCode = 1;
    if (status !== 0 && name === 'adapter') break;
  }
  console.log(`\n## Parts\n\n${outcomes.join('\n')}`);
}

async function main(): Promise<void> {
  const names = Object.keys(PARTS);
  const flags = new Command('npm run bench:gpu --')
    .description('Prints Markdown to stdout and progress to stderr.')
    .addOption(new Option('--parts <names...>', 'what to run').choices(names).default(names))
    .option('--minutes <number>', 'the time for all of them', Number, 9.5)
    .option('--jobs <pattern>', 'the labels of the jobs to time', '.')
    .option('--full', 'keep the full sizes on a software adapter, which otherwise gets tiny ones')
    .addOption(new Option('--child <name>').hideHelp())
    .parse()
    .opts<Flags>();
  if (!flags.child) return runInTurn(flags);
  await runPart(flags.child, script, new RegExp(flags.jobs), !!flags.full);
  // Dawn can keep the event loop alive.
  process.exit();
}

await (process.argv.includes(HOST_FLAG) ? import('./host/node.ts') : main());
