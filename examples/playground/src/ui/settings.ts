// Settings, their controls and their copy in the URL. Each has a list of values, so a link can hold no others.
import { div, el } from './dom.ts';

interface Field<Value> {
  readonly kind: 'select' | 'slider';
  readonly label: string;
  readonly values: readonly Value[];
  readonly initial: Value;
  text(value: Value): string;
}

export function select<Value extends string>(
  label: string,
  options: Record<Value, string | { title: string }>,
  initial: NoInfer<Value>,
): Field<Value> {
  const text = (value: Value) => {
    const option: string | { title: string } = options[value];
    return typeof option === 'string' ? option : option.title;
  };
  return { kind: 'select', label, values: Object.keys(options) as Value[], initial, text };
}

export function slider(label: string, values: number[], initial: number, text: (value: number) => string = String) {
  return { kind: 'slider', label, values, initial, text } satisfies Field<number>;
}

export const integers = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, i) => first + i);

/** 1, 2, 5, 10, 20, … between the two ends. */
export const roundCounts = (least: number, most: number) =>
  integers(0, 7)
    .flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power))
    .filter((value) => value >= least && value <= most);

export const backendField = select('Run on', { auto: 'The faster one', webgpu: 'WebGPU', cpu: 'CPU' }, 'auto');

export const scalingField = select('Columns', { scaled: 'Standardised', raw: 'In own units' }, 'scaled');

export const alphaField = slider(
  'Ridge penalty α',
  [0, ...integers(-8, 6).map((power) => Number(`1e${power}`))],
  0,
  (alpha) => (alpha === 0 ? 'none' : alpha < 1e-3 ? alpha.toExponential() : String(alpha)),
);

const numberIn = (text: string) => (text.trim() ? Number(text) : Number.NaN);

function controlFor<Value>(name: string, field: Field<Value>, choose: (value: Value) => void) {
  const { kind, label, values, text } = field;
  const input =
    kind === 'slider'
      ? el('input', { id: name, type: 'range', min: '0', max: String(values.length - 1) })
      : el('select', { id: name }, ...values.map((value, index) => new Option(text(value), String(index))));
  const reading = el('span', { className: 'reading', ariaHidden: 'true' });
  input.oninput = () => choose(values[Number(input.value)]);
  return {
    element: div('field', el('label', { htmlFor: name }, label), reading, input),
    show(value: Value) {
      input.value = String(values.indexOf(value));
      if (kind === 'select') return;
      input.ariaValueText = reading.textContent = text(value);
      input.style.setProperty('--filled', String(values.indexOf(value) / (values.length - 1)));
    },
  };
}

/** The value that a link spells, or for a number the nearest that the control has. */
function nearest<Value>({ kind, values, initial }: Field<Value>, asked: string): Value {
  if (kind === 'select' || !Number.isFinite(numberIn(asked))) return values.find((value) => value === asked) ?? initial;
  const within = Math.min(numberIn(asked), Number(values.at(-1)));
  const distance = (value: Value) => Math.abs(Number(value) - within);
  return values.reduce((best, value) => (distance(value) < distance(best) ? value : best));
}

export class Settings<Values extends Record<string, unknown>> {
  values = {} as Values;
  readonly controls = {} as Record<keyof Values, HTMLElement>;
  /** What the page adds to the URL beside its fields. */
  extra: Record<string, string> = {};
  /** Says which of a link's values were not used. */
  readonly notice = el('p', { className: 'notice', role: 'alert' });
  private readonly shows = new Map<string, (value: unknown) => void>();

  constructor(
    private readonly page: string,
    private readonly fields: { [Name in keyof Values]: Field<Values[Name]> },
    private readonly onChange: () => void,
  ) {
    for (const [name, field] of this.entries()) {
      const { element, show } = controlFor(name, field, (value) => this.apply({ [name]: value }));
      // Not on every input event, since Safari limits how often the URL may change.
      element.onchange = () => this.writeUrl();
      this.controls[name as keyof Values] = element;
      this.shows.set(name, show);
    }
  }

  /** A value that the query lacks is the initial one. */
  load(query: URLSearchParams): void {
    const changes: string[] = [];
    const pick = (name: string, field: Field<unknown>) => {
      const asked = query.get(name);
      if (asked === null) return field.initial;
      const value = nearest(field, asked);
      if (value !== asked && value !== numberIn(asked))
        changes.push(
          `“${field.label}” cannot be ${asked.slice(0, 20)} as the link asks, so it is ${field.text(value)}.`,
        );
      return value;
    };
    this.apply(Object.fromEntries(this.entries().map(([name, field]) => [name, pick(name, field)])));
    this.writeUrl();
    this.notice.textContent = changes.join(' ');
  }

  writeUrl(): void {
    const changed = this.entries().filter(([name, { initial }]) => this.values[name] !== initial);
    const query = new URLSearchParams([
      ...changed.map(([name]) => [name, String(this.values[name])]),
      ...Object.entries(this.extra),
    ]).toString();
    const hash = `#${this.page}${query && `?${query}`}`;
    history.replaceState(null, '', hash);
    // The page's tab leads back to it as it was left.
    document.querySelector(`nav a[href^="#${this.page}"]`)?.setAttribute('href', hash);
  }

  private entries(): [string, Field<unknown>][] {
    return Object.entries(this.fields);
  }

  private apply(changes: object): void {
    this.notice.textContent = '';
    this.values = { ...this.values, ...changes };
    for (const [name, show] of this.shows) show(this.values[name]);
    this.onChange();
  }
}
