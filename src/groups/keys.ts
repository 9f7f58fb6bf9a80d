// The keys that name groups.

import { showValue } from '../base/errors.js';
import { finish, inStretches, STEP_ROWS, type Steps } from '../base/steps.js';
import type { Columns } from '../rows/columns.js';
import {
  type Label,
  type LabelInput,
  type Labelling,
  Labels,
  labellingRule,
  NO_LABEL,
  toLabel,
} from '../rows/labels.js';
import type { Rule } from '../rows/options.js';
import { keyColumnsOf } from '../rows/selection.js';

/** A group's name, which is a list if it comes from a list of columns. */
export type GroupKey = Label | readonly Label[];
/** What may stand for a key. A Date becomes its milliseconds, and a bigint a number, or its digits if it is past 2⁵³. */
export type KeyInput = LabelInput | readonly LabelInput[];
/** The name of a table's column of keys, a list of such names, or one key a row. */
export type GroupBy = Labelling;

export const groupByRule: Rule = ['a column name, a list of them, or an array with one key a row', labellingRule[1]];

/** More codes than a Map can hold, and few enough that two fit in one number. */
const CODES = 2 ** 26;

/** A value that is the same for equal keys. */
export function identityOf(key: KeyInput): unknown {
  if (!Array.isArray(key)) return toLabel(key);
  return JSON.stringify(key.map(toLabel).map((label) => [typeof label, String(label)]));
}

export function showKey(key: KeyInput): string {
  return Array.isArray(key) ? `[${key.map(showKey).join(', ')}]` : showValue(toLabel(key));
}

/** Gives each key a code, in the order of first sight, over any number of batches. */
export class Keys {
  /** Rows that had no key. */
  keyless = 0;
  /** The columns that held the keys, if they came from any. */
  source?: string | readonly string[];
  private parts?: Labels[];
  /** After each further column: the keys so far, and their codes by those of their two halves. */
  private readonly joined: { list: Label[][]; codes: Map<number, number> }[] = [];

  /** `advice` is for a row with no key. Without any, such rows are left out. */
  constructor(
    private readonly groupBy: GroupBy,
    private readonly advice?: string,
  ) {}

  /** By code. */
  get list(): readonly GroupKey[] {
    return this.joined.at(-1)?.list ?? this.parts?.[0].list ?? [];
  }

  /** Each row's code. `firstRow` is the table's place in a stream. */
  *encode(columns: Columns | undefined, rows: number, firstRow = 0): Steps<Int32Array> {
    this.parts ??= this.open(columns, rows);
    let codes = yield* this.parts[0].encode(columns, rows, firstRow);
    for (const index of this.joined.keys()) {
      const own = index === 0 ? codes : yield* this.parts[index].encode(columns, rows, firstRow);
      codes = yield* this.join(index, index === 0 ? new Int32Array(rows) : codes, own);
    }
    if (this.advice) return codes;
    yield* inStretches(rows, (start, end) => {
      for (let row = start; row < end; row++) if (codes[row] === NO_LABEL) this.keyless++;
    });
    return codes;
  }

  private open(columns: Columns | undefined, rows: number): Labels[] {
    const { groupBy, advice } = this;
    const names =
      columns && Array.isArray(groupBy) ? keyColumnsOf(groupBy, () => finish(columns.names()), rows) : undefined;
    this.source = typeof groupBy === 'string' ? groupBy : names;
    const parts = (names ?? [groupBy]).map((given) => new Labels('groupBy', given, advice));
    if (names) this.joined.push(...names.map(() => ({ list: [], codes: new Map() })));
    else parts[0].checkCount(rows);
    return parts;
  }

  /** Overwrites the codes of the columns before this one. */
  private *join(index: number, before: Int32Array, own: Int32Array): Steps<Int32Array> {
    const { list, codes } = this.joined[index];
    const [starts, ends] = [this.joined[index - 1]?.list ?? [[]], (this.parts as Labels[])[index].list];
    const codeOf = (start: number, end: number) => {
      const known = codes.get(start * CODES + end);
      if (known !== undefined) return known;
      codes.set(start * CODES + end, list.length);
      return list.push([...starts[start], ends[end]]) - 1;
    };
    const join = (start: number, end: number) => {
      for (let row = start; row < end; row++)
        before[row] = before[row] === NO_LABEL || own[row] === NO_LABEL ? NO_LABEL : codeOf(before[row], own[row]);
    };
    yield* inStretches(before.length, join, STEP_ROWS / 4);
    return before;
  }
}
