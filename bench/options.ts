import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { CONTENDERS } from './contenders/registry.ts';
import { SCIKIT_LEARN } from './harness/race.ts';
import { CONDITIONING } from './problems/conditioning.ts';
import { drawShapes } from './problems/shapes.ts';
import { WORKLOADS } from './problems/workloads.ts';

export interface Options {
  runtimes?: string[];
  suites: string[];
  workloads?: string[];
  contenders?: string[];
  backends?: string[];
  slowPeers: boolean;
  asHardware: boolean;
  /** Whether the `webgpu` suite takes only a corner of each workload. */
  tiny?: boolean;
  seed: number;
  budgetMs: number;
}

/** What an entry point can run. */
export interface Choices {
  runtimes: string[];
  suites: string[];
  defaultSuites: string[];
}

const WORKLOAD_IDS = [...new Set([...WORKLOADS, ...drawShapes(0), ...CONDITIONING].map(({ id }) => id))];
const CONTENDER_NAMES = [...Object.keys(CONTENDERS), SCIKIT_LEARN];

function usage({ runtimes, suites, defaultSuites }: Choices): string {
  return `Prints Markdown tables to stdout and progress to stderr. Lists take commas.

  --runtime LIST     ${runtimes.join(', ')} (default: every suite in node, and cpu in each of the others)
  --suite LIST       ${suites.join(', ')} (default: ${defaultSuites.join(',')})
  --workloads LIST   ${WORKLOAD_IDS.join(', ')}
  --contenders LIST  ${CONTENDER_NAMES.join(', ')}
  --backends LIST    cpu, webgpu: which of gramian's to run
  --alone            the same as --contenders gramian
  --slow-peers       add the ready-made ml-regression packages and other peers that are too slow to set the bar
  --as-hardware      run the workloads, ceilings and time split of a real GPU on a software adapter too
  --seed N           the seed of the shapes suite (default: a fresh one)
  --seconds N        time for one contender's warm calls on one workload; calls over twice this get one sample (default: 1)

scikit-learn takes part if the Python that PYTHON names, or else python3, has it.`;
}

function listOf(flag: string, text: string | undefined, known: string[]): string[] | undefined {
  const items = text?.split(',');
  const unknown = items?.find((item) => !known.includes(item));
  if (unknown !== undefined) throw new Error(`--${flag} has no "${unknown}".`);
  return items;
}

function numberOf(flag: string, text: string): number {
  if (!(Number(text) >= 0)) throw new Error(`--${flag} takes a number that is not negative, not "${text}".`);
  return Number(text);
}

function parse(choices: Choices): Options | 'help' {
  const { values } = parseArgs({
    options: {
      runtime: { type: 'string' },
      suite: { type: 'string' },
      workloads: { type: 'string' },
      contenders: { type: 'string' },
      backends: { type: 'string' },
      alone: { type: 'boolean', default: false },
      'slow-peers': { type: 'boolean', default: false },
      'as-hardware': { type: 'boolean', default: false },
      seed: { type: 'string', default: String(randomInt(1e6)) },
      seconds: { type: 'string', default: '1' },
      help: { type: 'boolean', default: false },
    },
  });
  if (values.help) return 'help';
  return {
    runtimes: listOf('runtime', values.runtime, choices.runtimes),
    suites: listOf('suite', values.suite, choices.suites) ?? choices.defaultSuites,
    workloads: listOf('workloads', values.workloads, WORKLOAD_IDS),
    contenders: values.alone ? ['gramian'] : listOf('contenders', values.contenders, CONTENDER_NAMES),
    backends: listOf('backends', values.backends, ['cpu', 'webgpu']),
    slowPeers: values['slow-peers'],
    asHardware: values['as-hardware'],
    seed: numberOf('seed', values.seed),
    budgetMs: 1000 * numberOf('seconds', values.seconds),
  };
}

/** Ends the process with the usage text on `--help` or a mistake. */
export function readOptions(choices: Choices): Options {
  try {
    const options = parse(choices);
    if (options !== 'help') return options;
    console.log(usage(choices));
    process.exit(0);
  } catch (error) {
    console.error(`${(error as Error).message}\n\n${usage(choices)}`);
    process.exit(2);
  }
}
