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

export const alphaField = slider(
  'Ridge penalty α',
  [0, ...integers(-8, 6).map((power) => Number(`1e${power}`))],
  0,
  (alpha) => (alpha === 0 ? 'none' : alpha < 1e-3 ? alpha.toExponential() : String(alpha)),
);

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

export class Settings<Values extends Record<string, unknown>> {
  values = {} as Values;
  readonly controls = {} as Record<keyof Values, HTMLElement>;
  /** What the page adds to the URL beside its fields. */
  extra: Record<string, string> = {};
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

  /** A value that the query lacks, or that no control offers, is the initial one. */
  load(query: URLSearchParams): void {
    const pick = (name: string, { values, initial }: Field<unknown>) =>
      values.find((value) => String(value) === query.get(name)) ?? initial;
    this.set(Object.fromEntries(this.entries().map(([name, field]) => [name, pick(name, field)])) as Values);
  }

  set(changes: Partial<Values>): void {
    this.apply(changes);
    this.writeUrl();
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
    this.values = { ...this.values, ...changes };
    for (const [name, show] of this.shows) show(this.values[name]);
    this.onChange();
  }
}
