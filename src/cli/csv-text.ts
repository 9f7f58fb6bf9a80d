// Rows of results as CSV.
import Papa from 'papaparse';
import { printable } from '../regression/inference/format.js';
import type { Encoder, Heading, Rows } from './results.js';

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
function csvHeader(names: readonly string[], shown: boolean): string {
  return `${names.map((name) => textCell(name, shown)).join(',')}\n`;
}

function csvRows({ texts, numbers: { data, rows, cols } }: Rows, shown: boolean) {
  let text = '';
  for (let row = 0; row < rows; row++) {
    let line = '';
    for (const column of texts) line += `${textCell(column[row] ?? '', shown)},`;
    line += numberCell(data[row * cols]);
    for (let j = 1; j < cols; j++) line += `,${numberCell(data[row * cols + j])}`;
    // Readers pass over an empty line, which would shift every later row.
    text += `${line || '""'}\n`;
  }
  return text;
}

export function csvEncoder({ texts, numbers }: Heading, shown: boolean): Encoder {
  return {
    start: () => csvHeader([...texts, ...numbers], shown),
    encode: (rows) => csvRows(rows, shown),
    end: () => '',
  };
}
