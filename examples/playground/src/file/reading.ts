// The reader's options: their controls, and its advice in the words of those controls.
import type { TableOptions } from 'gramian/io';
import { div, el } from '../ui/dom.ts';
import type { Fault } from '../work/failure.ts';

interface ReaderOption {
  readonly label: string;
  /** Values, by the words that the control has for them. */
  readonly choices?: Record<string, unknown>;
  /** If other text may be typed: what it may be, and the value that it stands for. */
  readonly typed?: readonly [hint: string, parse: (text: string) => unknown];
  /** Each line of the control is then an entry. */
  readonly isList?: boolean;
}

const listOption = (label: string): ReaderOption => ({ label, typed: ['One a line', String], isList: true });

/** Numbers and ranges may share a line. Any other line is the text of the lines to skip. */
const skipEntries = (line: string) =>
  /^[\d\s,-]+$/.test(line) ? (line.replace(/\s*-\s*/g, '-').match(/[\d-]+/g) ?? []) : line;

/** The type makes sure that the reader has no option without a control. */
const OPTIONS: Record<Exclude<keyof TableOptions, 'signal'>, ReaderOption> = {
  header: { label: 'Line of the column names', choices: { None: false }, typed: ['A number, or None', Number] },
  skip: { label: 'Lines to skip', typed: ['One a line, such as 2, or 40-45, or Page *', skipEntries], isList: true },
  delimiter: {
    label: 'Delimiter',
    choices: { Comma: ',', Semicolon: ';', Tab: '\t', Spaces: ' ', Bar: '|' },
    typed: ['Such as ; or Tab or Spaces', String],
  },
  decimal: { label: 'Decimal mark', choices: { Point: '.', Comma: ',' } },
  dates: {
    label: 'Dates',
    choices: { 'Day first': 'dmy', 'Month first': 'mdy' },
    typed: ['One a line: Day first, Month first, or a pattern such as d/M/yy', String],
    isList: true,
  },
  encoding: {
    label: 'Encoding',
    choices: { 'Windows-1252': 'windows-1252', 'UTF-16': 'utf-16le', 'Shift JIS': 'shift_jis' },
    typed: ['Such as Windows-1252', String],
  },
  columns: listOption('Columns to read'),
  exclude: listOption('Columns to leave unread'),
  categories: listOption('Columns that are text'),
  na: listOption('Cells that mean missing'),
  defaultNa: { label: 'NA, NULL and the like', choices: { 'Are text': false } },
  allRows: { label: 'Rows that look like totals or comments', choices: { 'Keep them': true } },
  format: { label: 'Format', choices: { CSV: 'csv', JSON: 'json', Parquet: 'parquet', Arrow: 'arrow', NumPy: 'npy' } },
};

const BY_NAME = new Map<string | undefined, ReaderOption>(Object.entries(OPTIONS));
/** The fit's own options, which its errors name in the same way. */
const NAMEABLE = new Map(BY_NAME).set('missing', {
  label: 'Rows with a missing value',
  choices: { 'Leave them out': 'drop' },
});

const STRING = /"(?:[^"\\]|\\.)*"/.source;
/** `pass { name: value }`, or else a quoted string, which is the file's own text and must stay as it is. */
const MENTION = new RegExp(
  `${STRING}|([Pp]ass |give the fit )?\\{ (\\w+)(?:: ((?:${STRING}|'[^']*'|[^}"'])+?))? \\}`,
  'g',
);
const LITERAL = new RegExp(`${STRING}|'[^']*'|[\\w.-]+`, 'g');

const textOf = (literal: string): string => (literal[0] === '"' ? JSON.parse(literal) : literal.replace(/^'|'$/g, ''));

/** What to do with a control, to give its option a value that is written in JavaScript. */
function instruction({ label, choices = {}, isList }: ReaderOption, value = ''): string {
  const wordsFor = (text: string) => Object.keys(choices).find((words) => String(choices[words]) === text) ?? text;
  const words = (value.match(LITERAL) ?? []).map((literal) => `“${wordsFor(textOf(literal))}”`).join(', ');
  if (!words) return `use “${label}”`;
  return isList ? `add ${words} to “${label}”` : `set “${label}” to ${words}`;
}

function controlFor(id: string, { label, choices = {}, typed, isList }: ReaderOption) {
  const options = Object.keys(choices).map((words) => new Option(words));
  const field = div('field', el('label', { htmlFor: id }, label));
  const [placeholder, parse] = typed ?? [];
  const input = !typed
    ? el('select', { id }, new Option('Default', ''), ...options)
    : isList
      ? el('textarea', { id, rows: 3, placeholder })
      : el('input', { id, type: 'text', placeholder, autocomplete: 'off' });
  if (input instanceof HTMLInputElement) {
    field.append(el('datalist', { id: `${id}-choices` }, ...options));
    input.setAttribute('list', `${id}-choices`);
  }
  field.append(input);
  function valueIn(text: string): unknown {
    const words = Object.keys(choices).find((words) => words.toLowerCase() === text.trim().toLowerCase());
    return words ? choices[words] : parse?.(text.trim());
  }
  const read = () => (isList ? (input.value.match(/.*\S.*/g) ?? []).flatMap(valueIn) : valueIn(input.value));
  return { field, input, read };
}

/** They can hold a file's words, so no URL has them. */
export class ReadingOptions {
  readonly element = el('details', {}, el('summary', {}, 'How to read the file'));
  private readonly controls = new Map(Object.entries(OPTIONS).map(([name, each]) => [name, controlFor(name, each)]));

  constructor(onChange: () => void) {
    for (const { field } of this.controls.values()) this.element.append(field);
    this.element.onchange = () => {
      for (const { field } of this.controls.values()) field.classList.remove('named');
      onChange();
    };
  }

  get values(): TableOptions {
    const given = [...this.controls].filter(([, { input }]) => input.value.trim() !== '');
    return Object.fromEntries(given.map(([name, { read }]) => [name, read()]));
  }

  /** Once a file has been edited, an old line number may be that of a good row. */
  forgetLines(): void {
    for (const [name, { input }] of this.controls) if (name === 'header' || name === 'skip') input.value = '';
  }

  /** An error's message in the words of the controls. Those that it names are brought into sight. */
  explain({ code, option, message }: Fault): string {
    const refused = BY_NAME.get(option);
    this.offer(option);
    if (code === 'INVALID_OPTION' && refused?.typed)
      return `What is under “${refused.label}” cannot be used. ${refused.typed[0]}.`;
    return message.replace(MENTION, (whole, verb = '', name, value) => {
      const named = NAMEABLE.get(name);
      if (!named) return whole;
      this.offer(name);
      const words = instruction(named, value);
      return verb[0] === 'P' ? words[0].toUpperCase() + words.slice(1) : words;
    });
  }

  private offer(name = ''): void {
    this.controls.get(name)?.field.classList.add('named');
    this.element.open ||= this.controls.has(name);
  }
}
