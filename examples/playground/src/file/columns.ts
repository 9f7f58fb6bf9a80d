// Which columns an analysis starts with, and why it leaves out the others.
import { count, percent } from '../ui/format.ts';
import type { ColumnInfo } from './inspect.ts';

/** What an analysis does with columns. */
export interface Roles {
  readonly targetLabel: string;
  readonly featuresLabel: string;
  /** Whether there must be a target, which is then no feature. */
  readonly predicts: boolean;
  canBeTarget(column: ColumnInfo): boolean;
  likelyTarget(columns: readonly ColumnInfo[]): ColumnInfo | undefined;
  /** Why a column cannot be a feature, if it cannot. */
  bar?(column: ColumnInfo): string | undefined;
  /** What to say of too few features, among which a vector counts by its length, or of an unfit target. */
  lack(features: number, target?: ColumnInfo): string | undefined;
}

/** Text with more levels than this is more likely a label than a category. */
const MOST_LEVELS = 12;
/** An emptier column would take too many rows out of the fit with it. */
const LEAST_FILLED = 0.75;
const MOST_FEATURES = 1000;
const MOST_NAMED = 8;

const SPARSE = 'over a quarter empty';
const UNREADABLE = 'unreadable';
const TAGS = { number: '', date: 'date, in ms', text: 'text', vector: 'vectors', unreadable: UNREADABLE };

export const widthOf = ({ width = 1 }: ColumnInfo) => width;

/** Why a column would tell a fit nothing, if it would not. */
export function flawOf({ kind, width, distinct, filled }: ColumnInfo): string | undefined {
  if (kind === 'unreadable') return UNREADABLE;
  if (kind === 'vector' && !width) return 'vectors of different lengths';
  if (distinct < 2) return distinct ? 'always the same' : 'empty';
  if (kind !== 'text') return undefined;
  if (distinct > MOST_LEVELS) return `text with over ${MOST_LEVELS} different values`;
  return distinct > filled / 2 ? 'text that seldom repeats' : undefined;
}

/**
 * The columns that are no features at first, each with the reason. Sparse columns are a last resort, and then
 * unreadable ones, whose error says what to do.
 */
export function reasonsToLeaveOut(columns: readonly ColumnInfo[], roles: Roles, target: string): Map<string, string> {
  const others = columns.filter(({ name }) => !roles.predicts || name !== target);
  const reasons = new Map<string, string>();
  let taken = 0;
  for (const column of others) {
    const isSparse = column.filled < LEAST_FILLED * column.rows;
    const reason = roles.bar?.(column) ?? flawOf(column) ?? (isSparse ? SPARSE : undefined);
    if (reason || taken >= MOST_FEATURES) reasons.set(column.name, reason ?? `past the first ${count(MOST_FEATURES)}`);
    else taken += widthOf(column);
  }
  const resort = taken === 0 && [SPARSE, UNREADABLE].find((reason) => [...reasons.values()].includes(reason));
  return new Map([...reasons].filter(([, reason]) => reason !== resort));
}

/** Such as: Left out: id, name (text that seldom repeats); notes (empty). */
export function describeLeftOut(reasons: readonly (readonly [name: string, reason: string])[]): string {
  const groups = [...new Set(reasons.map(([, reason]) => reason))].map((reason) => {
    const names = reasons.filter(([, each]) => each === reason).map(([name]) => name);
    const more = names.length > MOST_NAMED ? ` and ${count(names.length - MOST_NAMED)} more` : '';
    return `${names.slice(0, MOST_NAMED).join(', ')}${more} (${reason})`;
  });
  return groups.length > 0 ? `Left out: ${groups.join('; ')}.` : '';
}

export function tagOf({ kind, width, filled, rows }: ColumnInfo): string {
  const share = 1 - filled / rows;
  return [
    width ? `${TAGS[kind]} of ${count(width)}` : TAGS[kind],
    share > 0 && `${share < 0.001 ? count(rows - filled) : percent(share)} empty`,
  ]
    .filter(Boolean)
    .join(', ');
}
