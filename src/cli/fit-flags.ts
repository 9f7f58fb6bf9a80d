// The flags that choose a kind of fit, and steer it.
import { type Command, Option } from 'commander';
import type { Family } from '../iterated/families.js';
import type { RobustOptions } from '../regression/inference/robust.js';
import type { ChoiceOptions } from '../regularisation/choice.js';
import { usageError } from './failure.js';
import { aNumber, someNames, someNumbers } from './flags.js';

export interface EstimatorFlags extends ChoiceOptions, Pick<RobustOptions, 'errors' | 'level' | 'lags'> {
  alpha?: number;
  l1Ratio?: number;
  intercept?: boolean;
  scale?: boolean;
  positive?: boolean;
  smooth?: boolean;
  bayesian?: boolean;
  components?: number;
  cv?: boolean;
  alphas?: number[];
  folds?: number | string;
  clusters?: string;
  shuffle?: boolean;
  groupBy?: string[];
  family?: Family;
  offset?: string;
  huber?: boolean;
  epsilon?: number;
}

const FLAGS: Record<string, Option[]> = {
  'Penalties:': [
    new Option('--alpha <penalty>', 'the ridge penalty (default: 0)').argParser(aNumber),
    new Option('--l1-ratio <share>', 'fit an elastic net, where --alpha defaults to 1; 1 is the lasso').argParser(
      aNumber,
    ),
    new Option('--scale', 'penalise the columns as if each had unit variance'),
    new Option('--positive', 'hold every coefficient at 0 or above'),
    new Option('--cv', 'choose the penalty by cross-validation'),
    new Option('--alphas <penalties>', 'those to choose among (default: placed from the data)').argParser(someNumbers),
    new Option(
      '--folds <count>',
      'or a column of labels (default: 5 for an elastic net, and GCV for a ridge)',
    ).argParser((text) => (/^\d+$/.test(text) ? Number(text) : text)),
    new Option('--shuffle', 'deal the rows to the folds at random, and not in turn'),
    new Option('--choose <rule>', 'default: least').choices(['least', 'oneStandardError']),
  ],
  'Standard errors:': [
    new Option('--errors <estimator>', 'robust errors (default: classical ones)').choices([
      'HC0',
      'HC1',
      'HC2',
      'HC3',
      'cluster',
      'HAC',
    ]),
    new Option('--clusters <column>', 'errors that are clustered by this column').implies({ errors: 'cluster' }),
    new Option('--lags <count>', 'HAC errors over this many rows').argParser(aNumber).implies({ errors: 'HAC' }),
    new Option('--level <coverage>', "of the coefficients' intervals (default: 0.95)").argParser(aNumber),
  ],
  'Other models:': [
    new Option('--smooth', 'fit a smooth curve of each numeric feature'),
    new Option('--bayesian', 'fit a Bayesian ridge, which chooses its own penalty and has intervals'),
    new Option(
      '--components <count>',
      'regress on so many principal components, or this share of the variance',
    ).argParser(aNumber),
    new Option('--family <family>', 'fit a generalised linear model').choices([
      'binomial',
      'multinomial',
      'poisson',
      'gamma',
    ]),
    new Option('--offset <column>', 'what to add to its linear predictor, such as the logarithm of an exposure'),
    new Option('--huber', "fit by Huber's loss, which outliers sway less"),
    new Option('--epsilon <scales>', 'where that loss turns straight (default: 1.35)').argParser(aNumber),
    new Option('--group-by <columns>', 'fit one model for each value of these columns').argParser(someNames),
  ],
};

export function addEstimatorFlags(command: Command): Command {
  command.option('--no-intercept', 'fit through the origin');
  for (const [group, options] of Object.entries(FLAGS))
    for (const option of options) command.addOption(option.helpGroup(group));
  return command;
}

export interface TakesFlags {
  /** Those above that it takes. The first chooses it. */
  readonly flags: readonly (keyof EstimatorFlags)[];
}

/** The first of the kinds that the flags choose, or else the usual one. A flag that it would ignore is refused. */
export function chosenBy<Kind extends TakesFlags>(flags: EstimatorFlags, kinds: readonly Kind[], usual: Kind): Kind {
  const options = Object.values(FLAGS).flat();
  const nameOf = (option: Option) => option.attributeName() as keyof EstimatorFlags;
  const flagOf = (kind: Kind) => options.find((option) => nameOf(option) === kind.flags[0])?.long;
  const chosen = kinds.find((kind) => flags[kind.flags[0]] !== undefined);
  const stray = options.findLast(
    (option) => flags[nameOf(option)] !== undefined && !(chosen ?? usual).flags.includes(nameOf(option)),
  );
  if (!stray) return chosen ?? usual;
  // These imply --errors, which may never have been typed.
  const typed = (['clusters', 'lags'] as const).find((name) => chosen?.flags[0] === 'errors' && name in flags);
  if (chosen) throw usageError(`${stray.long} does not go with ${typed ? `--${typed}` : flagOf(chosen)}.`);
  const needed = kinds.filter((kind) => kind.flags.includes(nameOf(stray))).map(flagOf);
  throw usageError(`${stray.long} needs ${needed.join(' or ')}.`);
}
