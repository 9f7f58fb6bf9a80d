// Rows of results as CSV.
import Papa from 'papaparse';
import type { ColumnValues } from '../io/piece.js';
import { printable } from '../regression/inference/format.js';
import type { Matrix } from '../rows/matrix.js';

/** What a spreadsheet would run. A signed number is only a number. */
const FORMULA = /^(?![-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$)(\s*[-=+@－＝＋＠]|[\t\r\n])/i;
/** A spreadsheet in another locale splits at these, and would find a formula after them. */
const OTHER_DELIMITERS = /[;\t]/;
const PLAIN = /^\w[\w.:-]*$/;

function textCell(text: string, shown: boolean): string {
  if (PLAIN.test(text)) return text;
  const cell = shown ? text.replace(/[^\t\n]+/g, printable) : text;
  return Papa.unparse([[cell]], { escapeFormulae: FORMULA, quotes: OTHER_DELIMITERS.test(cell) });
}

const numberCell = (value: number) => (Number.isNaN(value) ? '' : String(value));

/** With `shown`, the text may reach a terminal, and its control characters are written as escapes. */
export function csvHeader(names: readonly string[], shown: boolean): string {
  return `${names.map((name) => textCell(name, shown)).join(',')}\n`;
}

export function csvRows(kept: readonly ColumnValues[], { data, rows, cols }: Matrix<Float64Array>, shown: boolean) {
  let text = '';
  for (let row = 0; row < rows; row++) {
    let line = '';
    for (const column of kept) {
      const cell = column[row] ?? '';
      line += `${typeof cell === 'number' ? numberCell(cell) : textCell(cell, shown)},`;
    }
    line += numberCell(data[row * cols]);
    for (let j = 1; j < cols; j++) line += `,${numberCell(data[row * cols + j])}`;
    // Readers pass over an empty line, which would shift every later row.
    text += `${line || '""'}\n`;
  }
  return text;
}
