import { GramianError, showValue } from '../base/errors.js';

/** What an option accepts: the words for a message, and the test. */
export type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];

export type Rules<Options> = Record<keyof Options, Rule>;

export const aBoolean: Rule = ['true or false', (value) => typeof value === 'boolean'];
export const aFunction: Rule = ['a function', (value) => typeof value === 'function'];

export function oneOf(...choices: string[]): Rule {
  return [choices.map((choice) => `'${choice}'`).join(' or '), (value) => choices.includes(value as string)];
}

export function aNumber(expected: string, accepts: (value: number) => boolean): Rule {
  return [expected, (value) => Number.isFinite(value) && accepts(value as number)];
}

export function anObject(expected: string, withProperty?: string): Rule {
  return [expected, (value) => typeof value === 'object' && value !== null && (!withProperty || withProperty in value)];
}

export function invalidOption(caller: string, option: string, expected: string, value: unknown): GramianError {
  const message = `${caller}: ${option} must be ${expected}, but is ${showValue(value)}.`;
  return new GramianError('INVALID_OPTION', message, { option });
}

/** Refuses unknown options and bad values. An option set to undefined counts as absent. */
export function checkOptions<Options extends object>(
  caller: string,
  options: Options,
  rules: Rules<Options>,
  required: readonly (keyof Options & string)[] = [],
): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options) || ArrayBuffer.isView(options)) {
    throw invalidOption(caller, 'options', 'an object', options);
  }
  for (const option in options) {
    if (!Object.hasOwn(rules, option)) {
      const message = `${caller} has no option ${showValue(option)}. Its options are ${Object.keys(rules).join(', ')}.`;
      throw new GramianError('UNKNOWN_OPTION', message, { option });
    }
    const [expected, accepts] = rules[option];
    const value = options[option];
    if (value !== undefined && !accepts(value)) throw invalidOption(caller, option, expected, value);
  }
  for (const option of required) {
    if (options[option] === undefined) throw invalidOption(caller, option, rules[option][0], undefined);
  }
}
