// `gramian score`.

import { GramianError } from '../base/errors.js';
import { score } from '../iterated/inference.js';
import { isGlm } from '../iterated/model.js';
import { printable } from '../regression/inference/format.js';
import { targetLabel } from '../rows/schema.js';
import { usageError } from './failure.js';
import { loadFile } from './inputs.js';
import { writerTo } from './output.js';
import { jsonText } from './reports.js';
import { onRows, type RowFlags, targetOf } from './rows.js';
import type { Terminal } from './terminal.js';

const LABELS: Record<string, string> = {
  count: 'Rows',
  r2: 'R-squared',
  rmse: 'RMSE',
  mae: 'MAE',
  deviance: 'Deviance',
  meanDeviance: 'Mean deviance',
  accuracy: 'Accuracy',
};

function scoreText(measures: object, target?: string): string {
  const shown = (name: string, value: number | null) => (name === 'count' ? value : (value?.toPrecision(6) ?? 'none'));
  const lines = Object.entries(measures).map(([name, value]) => `${LABELS[name]}: ${shown(name, value)}\n`);
  return `${target === undefined ? '' : `Target: ${printable(target)}\n`}${lines.join('')}`;
}

/** A score has no blank to leave, so here the row is dropped. */
function advisingDrop(cause: unknown): never {
  if (!(cause instanceof GramianError)) throw cause;
  const { code, message, row } = cause;
  throw new GramianError(code, message.replace("{ unknown: 'nan' }", '--unknown drop'), { row, cause });
}

export async function scoreFiles(
  file: string,
  files: readonly string[],
  flags: RowFlags & { unknown?: 'error' | 'drop' },
  terminal: Terminal,
) {
  const model = await loadFile(file, ['linear', 'glm'], terminal);
  if (!(isGlm(model) ? model.linearPredictor : model.predictor).schema)
    throw usageError("This model's columns have no names, so they cannot be found in a file.");
  const targets = flags.target ?? model.targetNames;
  const target = targetOf({ target: targets && [...new Set(targets)] });
  // The library takes an unseen level for a missing value, so it is dropped with those.
  const unknown = flags.unknown === 'drop' ? ({ unknown: 'nan', missing: 'drop' } as const) : {};
  // Classes that are text stay so in a file where they all look like numbers.
  const labels = isGlm(model) && typeof model.classes?.[0] === 'string' ? [target.target] : [];
  const scores = await onRows(
    files,
    flags,
    terminal,
    { labels },
    (table, { features: _, categories: __, ...options }) => {
      const all = { ...options, ...target, ...unknown };
      const scoring: Promise<object> = isGlm(model) ? score(model, table, all) : score(model, table, all);
      return scoring.catch(advisingDrop);
    },
  );
  const all = [scores].flat();
  const names = targets?.length === all.length ? targets : model.targetNames;
  const texts = all.map((each, j) => scoreText(each, targetLabel(names, j)));
  await writerTo(terminal.stdout)(flags.json ? jsonText(scores) : texts.join('\n'));
}
