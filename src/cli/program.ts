// The commands and their help.
import { Command, CommanderError, Option } from 'commander';
import { version } from '../../package.json';
import { printable } from '../regression/inference/format.js';
import { predict, transform } from './apply.js';
import { BASIS_HELP } from './basis.js';
import { EXIT, exitCodeOf } from './failure.js';
import { accumulateFiles, fitFiles, merge, pcaOfFiles } from './fit.js';
import { addEstimatorFlags } from './fit-flags.js';
import { addColumnFlags, addReadingFlags, aNumber, byColumn, someNames, withFlagFiles } from './flags.js';
import { OUTPUT_FORMATS } from './results.js';
import { scoreFiles } from './score.js';
import { note, type Terminal } from './terminal.js';
import { inFlags } from './wording.js';

const FILES = 'paths, folders or URLs of CSV, TSV, JSON, Parquet, Arrow or .npy tables; - or none for standard input';
const FILES_OR_MOMENTS = `${FILES}. Or files from accumulate`;
const OVERVIEW = `
Examples:
  gramian fit cars.csv --target mpg --features wt,hp --out model.json
  gramian predict model.json new.csv --keep id --out predictions.csv
  gramian pca pixels.npy --components 50 --out pca.json
  gramian accumulate part1.parquet --target y --out part1.json
  gramian fit part1.json part2.json

Any command takes --flags-file FILE, a JSON list of more arguments, for those too long for a command line.

Exit codes:
  0  Success
  ${EXIT.data}  A file or its data is at fault
  ${EXIT.usage}  The command is at fault
  ${EXIT.accuracy}  The tolerance cannot be met
  ${EXIT.empty}  There are no rows to use`;

const repeated = (text: string, earlier: string[] = []) => [...earlier, text];

function addModelFlags(command: Command): Command {
  command.option('-t, --target <columns>', 'the column to fit, or several', someNames);
  return addColumnFlags(command)
    .option('-b, --basis <basis>', 'see below; repeatable', repeated)
    .option('--product <parts>', 'interactions, see below; repeatable', repeated)
    .option(
      '--range <column=least,greatest>',
      "place the basis on this range, not the rows' own; repeatable",
      byColumn(aNumber),
    )
    .addHelpText('after', BASIS_HELP);
}

function addReportFlags(command: Command): Command {
  return command.option('--json', 'print JSON in place of the table').option('-o, --out <file>', 'save the model');
}

function addFitting(program: Command, terminal: Terminal): void {
  const fitCommand = addModelFlags(program.command('fit'))
    .description('fit a linear model, by default by least squares')
    .argument('[files...]', FILES_OR_MOMENTS)
    .action((files, flags) => fitFiles(files, flags, terminal));
  const solvers = 'subspace holds the rows in memory, and suits thousands of columns (default: covariance)';
  const pcaCommand = addColumnFlags(program.command('pca'))
    .description('find principal components')
    .argument('[files...]', FILES_OR_MOMENTS)
    .option('-k, --components <count>', 'or a fraction of the variance (default: all)', aNumber)
    .option('--scale', 'divide the columns by their standard deviations')
    .option('--whiten', 'make transform give scores of unit variance')
    .option('--no-center', "do not subtract the columns' means")
    .addOption(new Option('--solver <solver>', solvers).choices(['covariance', 'subspace']))
    .action((files, flags) => pcaOfFiles(files, flags, terminal));
  addReadingFlags(addEstimatorFlags(addReportFlags(fitCommand)));
  addReadingFlags(addReportFlags(pcaCommand));
}

function addApplying(program: Command, terminal: Terminal): void {
  const commands = [
    ['predict', "write a model's predictions as CSV or Arrow", 'fit', predict],
    ['transform', "write a PCA's scores as CSV or Arrow", 'pca', transform],
  ] as const;
  for (const [name, description, maker, action] of commands) {
    const command = program
      .command(name)
      .description(description)
      .argument('<model>', `a file from gramian ${maker} --out`)
      .argument('[files...]', FILES)
      .addOption(
        new Option('--missing <action>', 'for a row with a missing value (default: error)').choices(['error', 'blank']),
      )
      .addOption(
        new Option('--unknown <action>', 'for a level that the fit never saw (default: error)').choices([
          'error',
          'blank',
        ]),
      )
      .option('--keep <columns>', 'columns to copy to the output', someNames)
      .option('-f, --features <columns>', 'the columns of x in order, for a model that has no names', someNames)
      .option('-o, --out <file>', 'write here (default: standard output)')
      .addOption(new Option('--out-format <format>', "default: that of --out's name, or csv").choices(OUTPUT_FORMATS))
      .action((model, files, flags) => action(model, files, flags, terminal));
    if (name === 'predict') {
      const bounds = 'add bounds for the true mean, or for a new observation';
      command
        .addOption(new Option('--interval <kind>', bounds).choices(['confidence', 'prediction']))
        .option('--level <coverage>', 'of the intervals (default: 0.95)', aNumber)
        .option('--offset <column>', "a generalised linear model's offsets (default: the fit's column)")
        .option('-w, --weights <column>', "the new rows' weights, for prediction intervals");
    }
    addReadingFlags(command);
  }
}

function addScoring(program: Command, terminal: Terminal): void {
  const dropping = (flags: string, which: string) =>
    new Option(flags, `for a row with ${which} (default: error)`).choices(['error', 'drop']);
  const command = program
    .command('score')
    .description('measure how well a model predicts any rows')
    .argument('<model>', 'a file from gramian fit --out')
    .argument('[files...]', FILES)
    .option('-t, --target <columns>', "the true values (default: the fit's target)", someNames)
    .option('-w, --weights <column>', "the column of the rows' weights")
    .addOption(dropping('--missing <action>', 'a missing value'))
    .addOption(dropping('--unknown <action>', 'a level that the fit never saw'))
    .option('--json', 'print JSON in place of the table')
    .action((model, files, flags) => scoreFiles(model, files, flags, terminal));
  addReadingFlags(command);
}

function addSharding(program: Command, terminal: Terminal): void {
  const out = ['-o, --out <file>', 'write the Moments here (default: standard output)'] as const;
  const command = addModelFlags(program.command('accumulate'))
    .description('reduce rows to Moments, which merge, fit and pca read')
    .argument('[files...]', FILES)
    .option(...out)
    .action((files, flags) => accumulateFiles(files, flags, terminal));
  addReadingFlags(command);
  program
    .command('merge')
    .description('combine Moments, as if their rows had been read together')
    .argument('<moments...>', 'files from accumulate or merge; - for standard input')
    .option(...out)
    .action((files, flags) => merge(files, flags, terminal));
}

/** Runs one command, and resolves to its exit code. */
export async function run(args: readonly string[], terminal: Terminal): Promise<number> {
  const program = new Command('gramian')
    .description('Least squares and PCA on tables of any length.')
    .version(version)
    .addHelpText('after', OVERVIEW)
    .showHelpAfterError('See --help.')
    .exitOverride()
    .configureOutput({
      writeOut: (text) => terminal.stdout.write(text),
      writeErr: (text) => terminal.stderr.write(text.replace(/[^\n]+/g, printable)),
    });
  for (const add of [addFitting, addApplying, addScoring, addSharding]) add(program, terminal);
  try {
    await program.parseAsync(withFlagFiles(args), { from: 'user' });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage;
    note(terminal, inFlags(error instanceof Error ? error.message : String(error)));
    return exitCodeOf(error);
  }
}
