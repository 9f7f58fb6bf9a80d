import type { TableOptions } from 'gramian/io';
import { div, el } from '../ui/dom.ts';

/** Each option's label, then its choices or, for a list, what turns a line of text into an entry. */
const OPTIONS: Record<string, [label: string, values: Record<string, unknown> | ((line: string) => unknown)]> = {
  header: ['First line', { 'Column names': 1, 'A row of data': false }],
  delimiter: ['Delimiter', { Comma: ',', Semicolon: ';', Tab: '\t', Spaces: ' ', Bar: '|' }],
  decimal: ['Decimal mark', { Point: '.', Comma: ',' }],
  dates: ['Dates', { 'Day first': 'dmy', 'Month first': 'mdy' }],
  encoding: ['Encoding', { 'Windows-1252': 'windows-1252', 'UTF-16': 'utf-16le' }],
  columns: ['Columns to read', String],
  categories: ['Columns that are text', String],
  na: ['Cells that mean missing', String],
  skip: ['Lines to skip', Number],
  allRows: ['Rows that look like totals or comments', { 'Keep them': true }],
};

function controlFor(id: string, values: (typeof OPTIONS)[string][1]) {
  if (typeof values === 'function') {
    const input = el('textarea', { id, rows: 2, placeholder: 'One a line' });
    return { input, read: () => input.value.split('\n').filter(Boolean).map(values) };
  }
  const input = el('select', { id }, new Option('Default', ''), ...Object.keys(values).map((text) => new Option(text)));
  return { input, read: () => values[input.value] };
}

/** The reader's options, under the names that its errors use. They can hold a file's words, so no URL has them. */
export class ReadingOptions {
  readonly element = el('details', {}, el('summary', {}, 'How to read the file'));
  private readonly controls = Object.entries(OPTIONS).map(([name, [label, values]]) => {
    const control = controlFor(name, values);
    this.element.append(div('field', el('label', { htmlFor: name }, label), el('small', {}, name), control.input));
    return { name, ...control };
  });

  constructor(onChange: () => void) {
    this.element.onchange = onChange;
  }

  get values(): TableOptions {
    const given = this.controls.filter(({ input }) => input.value.trim() !== '');
    return Object.fromEntries(given.map(({ name, read }) => [name, read()]));
  }

  /** Options for one file could misread the next. */
  reset(): void {
    for (const { input } of this.controls) input.value = '';
  }

  /** Opens the panel if an error suggests one of its options. */
  offerFor(message = ''): void {
    this.element.open ||= this.controls.some(({ name }) => message.includes(`{ ${name}`));
  }
}
