import { GramianError, showValue } from '../base/errors.js';
import { toText } from './file.js';
import { faultIn } from './kind.js';
import { KINDS, kindOf, type Saved } from './kinds.js';

/** A model or Moments as JSON text, from which `load` restores every bit. */
export function save(result: Saved): string {
  const kind = kindOf(result);
  if (!kind) {
    const hint =
      result instanceof Promise ? ' Await the fit first.' : 'model' in Object(result) ? ' Pass its model.' : '';
    throw new GramianError('SHAPE', `save takes a model or Moments, not ${showValue(result)}.${hint}`);
  }
  // Refusing now is kinder than writing a file that will not load.
  const fault = faultIn(KINDS[kind], result);
  if (fault) throw new GramianError('SHAPE', `save cannot write this as ${KINDS[kind].title}: ${fault}.`);
  return toText(kind, result);
}
