// The option `skip`: lines by their number, by a range of numbers, or by their text.
import type { TableOptions } from '../options.js';
import { bare } from './cells.js';

const RANGE = /^(\d+)(?:-(\d*))?$/;

/** A line as patterns see it: its cells, without padding or quotes, and without the empty ones at its end. */
export function lineText(cells: readonly string[], delimiter: string): string {
  const texts = cells.map(bare);
  return texts.slice(0, texts.findLastIndex(Boolean) + 1).join(delimiter);
}

/** Whether the text is the pattern, in which each * stands for anything. */
export function matches(text: string, pattern: string): boolean {
  const [head, ...parts] = pattern.split('*');
  const tail = parts.pop();
  if (tail === undefined) return text === head;
  let at = text.startsWith(head) ? head.length : -1;
  for (const part of parts) at = at < 0 || !text.includes(part, at) ? -1 : text.indexOf(part, at) + part.length;
  return at >= 0 && text.length - tail.length >= at && text.endsWith(tail);
}

export class Skips {
  readonly isEmpty: boolean;
  /** This line and all below it are skipped. */
  readonly end: number;
  private readonly lines = new Set<number>();
  private readonly ranges: [first: number, last: number][] = [];
  private readonly patterns: string[] = [];

  constructor({ skip = [] }: TableOptions) {
    for (const entry of skip.map(String)) {
      const [, first, last] = RANGE.exec(entry) ?? [];
      if (first === undefined) this.patterns.push(entry);
      else if (last === undefined) this.lines.add(Number(first));
      else this.ranges.push([Number(first), Number(last || Infinity)]);
    }
    this.isEmpty = skip.length === 0;
    this.end = Math.min(...this.ranges.map(([first, last]) => (last === Infinity ? first : Infinity)));
  }

  /** The first line that is not skipped by its number. */
  get start(): number {
    let line = 1;
    while (line < this.end && this.hasNumber(line))
      line = Math.max(line, ...this.ranges.map(([first, last]) => (first <= line ? last : 0))) + 1;
    return line;
  }

  hasNumber(line: number): boolean {
    return this.lines.has(line) || this.ranges.some(([first, last]) => line >= first && line <= last);
  }

  hasText(cells: readonly string[], delimiter: string): boolean {
    const text = this.patterns.length > 0 ? lineText(cells, delimiter) : '';
    return this.patterns.some((pattern) => matches(text, pattern));
  }
}

/** Ascending lines as entries of `skip`, with a range for three or more in a row. */
export function asEntries(lines: readonly number[]): (number | string)[] {
  const entries: (number | string)[] = [];
  for (let first = 0, last = 0; first < lines.length; first = ++last) {
    while (lines[last + 1] === lines[last] + 1) last++;
    entries.push(...(last - first > 1 ? [`${lines[first]}-${lines[last]}`] : lines.slice(first, last + 1)));
  }
  return entries;
}
