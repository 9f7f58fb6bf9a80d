import { GramianError, showValue } from '../base/errors.js';
import { aFunction, checkOptions, type Rule } from '../rows/options.js';
import { isList } from '../rows/table.js';
import { aCount, applied, isListOf, type Kind, numbered } from './kind.js';
import type { BasisProgram } from './program.js';

/** The functions' values at one row of x. It must depend on that row alone, and not keep the array. */
export type BasisFunction = (x: Float64Array) => number | ArrayLike<number>;

export interface CustomOptions {
  /** Stands for the function wherever that cannot go: in files, in Workers, and when Moments merge. */
  name: string;
  evaluate: BasisFunction;
  /** How many values it returns, or a name for each. The default is 1. */
  outputs?: number | readonly string[];
}

export interface CustomBasis {
  readonly kind: 'custom';
  readonly name: string;
  readonly outputs: number | readonly string[];
  /** Not enumerable, so that the rest can be cloned and saved. */
  readonly evaluate?: BasisFunction;
}

const isName = (value: unknown) => typeof value === 'string' && value !== '';
const someOutputs: Rule = ['a count, or a list of names', (value) => aCount[1](value) || isListOf(value, isName)];

export function withFunction(basis: CustomBasis, evaluate: BasisFunction): CustomBasis {
  return Object.defineProperty({ ...basis }, 'evaluate', { value: evaluate, enumerable: false });
}

/** Your own functions of the inputs. The accuracy contract takes the values that they return as exact. */
export function custom(options: CustomOptions): CustomBasis {
  const rules = { name: ['a name', isName] as Rule, evaluate: aFunction, outputs: someOutputs };
  checkOptions('custom', options, rules, ['name', 'evaluate']);
  const { name, outputs = 1, evaluate } = options;
  return withFunction({ kind: 'custom', name, outputs: structuredClone(outputs) }, evaluate);
}

function program({ name, outputs, evaluate }: CustomBasis): BasisProgram {
  const count = typeof outputs === 'number' ? outputs : outputs.length;
  const fault = (what: string, cause?: unknown) =>
    new GramianError('BASIS_FUNCTION', `The custom basis ${showValue(name)} ${what}.`, { option: 'basis', cause });
  return {
    count,
    bind(space, inputs, _capacity, wide) {
      if (typeof evaluate !== 'function')
        throw fault(`has lost its function. Supply it: load(saved, { functions: { ${showValue(name)}: … } })`);
      const row = new Float64Array(inputs);
      const faultAt = (at: number, what: string, cause?: unknown) => {
        const shown = space.f64.subarray(at, at + Math.min(inputs, 8)).join(', ');
        return fault(`${what} at x = [${shown}${inputs > 8 ? ', …' : ''}]`, cause);
      };
      return (x, rows, to, lo) => {
        const memory = space.f64;
        for (let from = x >>> 3, at = to >>> 3, end = from + rows * inputs; from < end; from += inputs) {
          for (let input = 0; input < inputs; input++) row[input] = memory[from + input];
          let values: ReturnType<BasisFunction>;
          try {
            values = evaluate(row);
          } catch (cause) {
            throw faultAt(from, `threw ${cause}`, cause);
          }
          const listed = typeof values !== 'number' && isList(values);
          const length = listed ? (values as number[]).length : 1;
          if (length !== count) throw faultAt(from, `has ${count} outputs, but returned ${length}`);
          for (let j = 0; j < count; j++) {
            const value = listed ? (values as number[])[j] : (values as number);
            if (!Number.isFinite(value)) throw faultAt(from, `returned ${showValue(value)} for output ${j}`);
            memory[at++] = value;
          }
        }
        if (wide) space.clear(to + lo, rows * count);
      };
    },
    error: () => 0,
    fixedPoint: () => undefined,
    hasUnits: () => true,
  };
}

export const customKind: Kind<CustomBasis> = {
  isValid: ({ name, outputs }) => isName(name) && someOutputs[1](outputs),
  program,
  names({ name, outputs }, inputs, count) {
    if (typeof outputs !== 'number') return [...outputs];
    return count > 1 ? numbered(name, inputs, count) : [applied(name, inputs)];
  },
};
