export const MISSING = '–';

export function printHeading(text: string, note?: string): void {
  console.log(`\n## ${text}${note ? `\n\n${note}` : ''}`);
}

/** Columns are padded, so that the table also reads well in a terminal. */
export function printTable(header: string[], body: string[][]): void {
  if (body.length === 0) return;
  const rows = [header, ...body].map((row) => header.map((_, j) => (row[j] ?? '').replaceAll('|', '\\|')));
  const widths = header.map((_, j) => Math.max(3, ...rows.map((row) => row[j].length)));
  const rule = widths.map((width) => '-'.repeat(width));
  const line = (row: string[]) => `| ${row.map((cell, j) => cell.padEnd(widths[j])).join(' | ')} |`;
  console.log(`\n${[rows[0], rule, ...rows.slice(1)].map(line).join('\n')}`);
}

/** Three significant digits, or every digit before the point. */
export function figure(value: number | undefined): string {
  if (value === undefined) return MISSING;
  return value.toLocaleString('en-US', value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}
