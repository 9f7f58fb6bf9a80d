/** Times every public feature beside its fastest peer in Python or R. */
import { randomInt } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { lineConnection } from '../harness/line-connection.ts';
import { nodeRuntime } from '../harness/node-runtime.ts';
import { PYTHON } from '../harness/python-runtime.ts';
import { withConnection } from '../harness/runtime.ts';
import { scratchFolder } from '../harness/scratch.ts';
import { type PackedProblem, packProblem } from '../host/transfer.ts';
import { Random } from '../problems/random.ts';
import { sizeLabel } from '../problems/workloads.ts';
import { figure, printHeading, printTable } from '../report/markdown.ts';
import { contest } from './contest.ts';
import type { Job, Shape } from './job.ts';
import { JOBS, SECTIONS } from './jobs/index.ts';
import { measurePeak } from './peak.ts';
import { HEADER, outcomeCells } from './report.ts';

const NOTES = `
Jobs, by section:
${Object.entries(SECTIONS)
  .map(([name, jobs]) => `  ${name}: ${jobs.map(({ id }) => id).join(' ')}`)
  .join('\n')}

The peers run in the programs that PYTHON and RSCRIPT name, or else in python3 and Rscript. This installs both:
  micromamba create -p .cache/peers -c conda-forge python=3.11 scikit-learn statsmodels glum pyarrow r-mgcv r-glmnet r-jsonlite`;

const program = new Command('npm run bench:features --')
  .argument('[jobs...]', 'jobs or sections (default: all)')
  .addOption(new Option('--size <size>', 'of the inputs').choices(['large', 'small']).default('large'))
  .addOption(
    new Option('--seed [integer]', 'draws other rows, and moves each shape by up to 15%')
      .preset(`${randomInt(1e6)}`)
      .argParser(Number),
  )
  .option('--alone', 'leaves out the peers')
  .option('--seconds <number>', 'after which a job stops at three turns', Number, 2)
  .addHelpText('after', NOTES)
  .parse();
const flags = program.opts<{ size: string; seed?: number; alone?: true; seconds: number }>();

const SMALL: Shape = [2000, 64];
/** Narrower inputs keep their columns, which their bases depend on. */
const VARIED_COLS = 9;

function shapeOf({ shape: [rows, cols] }: Job): Shape {
  if (flags.size === 'small')
    [rows, cols] = cols > rows ? [Math.max(50, rows / 10), cols / 10] : [SMALL[0], Math.min(cols, SMALL[1])];
  if (flags.seed === undefined) return [rows, cols];
  const random = new Random(flags.seed + rows + cols);
  const near = (size: number) => random.odd(0.85 * size, 1.15 * size);
  return [near(rows), cols < VARIED_COLS ? cols : near(cols)];
}

function chosen(name: string): Job[] {
  const jobs = SECTIONS[name as keyof typeof SECTIONS] ?? JOBS.filter(({ id }) => id === name);
  return jobs.length > 0 ? jobs : program.error(`There is no job "${name}".\n${NOTES}`);
}

const jobs = program.args.length > 0 ? program.args.flatMap(chosen) : JOBS;
const folder = scratchFolder();
let staged: { key: string; packed: PackedProblem } | undefined;

/** Neighbouring jobs often share their rows. */
function stage(job: Job, shape: Shape): PackedProblem {
  const key = `${job.data.name} ${shape}`;
  if (staged?.key !== key) {
    const data = job.data(new Random(flags.seed ?? 1), ...shape);
    // Flushed now, or the write-back would compete with the timings.
    staged = {
      key,
      packed: packProblem(data, (file, bytes) => writeFileSync(join(folder, file), bytes, { flush: true })),
    };
  }
  return staged.packed;
}

const peak = jobs.some((job) => job.multiplyAdds) ? await measurePeak(folder) : undefined;
const node = nodeRuntime(process.argv[1], folder);
const COMMANDS = { python: [PYTHON, 'peers.py'], r: [process.env.RSCRIPT ?? 'Rscript', 'peers.R'] };
const hosts = new Map<string, ReturnType<typeof lineConnection>>();

function hostOf({ language }: Job['peers'][0]) {
  const [command, script] = COMMANDS[language];
  const host = hosts.get(language) ?? lineConnection(command, [`bench/features/${script}`, folder]);
  hosts.set(language, host);
  return host;
}

async function cellsOf(job: Job, shape: Shape): Promise<string[]> {
  const entered = flags.alone ? { ...job, peers: [] } : job;
  try {
    const packed = stage(job, shape);
    const outcome = await withConnection(node, (ours) => contest(entered, packed, ours, hostOf, 1000 * flags.seconds));
    return outcomeCells(outcome, job.multiplyAdds && peak && job.multiplyAdds(...shape) / peak);
  } catch (error) {
    process.exitCode = 1;
    return [`failed: ${(error as Error).message}`];
  }
}

const rows: string[][] = [];
for (const job of jobs) {
  const shape = shapeOf(job);
  const title = SECTIONS.workloads.includes(job) ? `${job.id}: ${job.title}` : job.title;
  rows.push([title, sizeLabel(...shape), ...(await cellsOf(job, shape))]);
  console.error(`${job.id}: ${rows[rows.length - 1].slice(2).join(' | ')}`);
}
await Promise.all([...hosts.values()].map((host) => host.close()));

const machine = `${cpus()[0]?.model.trim()}, ${availableParallelism()} cores, ${node.name}, seed ${flags.seed ?? 1}.`;
const peakNote = peak
  ? ` The cores' peak is ${figure(peak / 1e6)} billion f32 multiply-adds a second in 128-bit vectors.`
  : '';
printHeading('Every feature beside its peer', machine + peakNote);
printTable(HEADER, rows);
