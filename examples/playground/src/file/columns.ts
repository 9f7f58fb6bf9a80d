import { button, div, el } from '../ui/dom.ts';
import { percent } from '../ui/format.ts';
import type { ColumnInfo } from './inspect.ts';

/** Text with more levels than this is more likely a label than a category. */
const MOST_LEVELS_BY_DEFAULT = 12;
const MOST_FEATURES_BY_DEFAULT = 50;
/** An emptier column would take too many rows out of the fit with it. */
const LEAST_FILLED_BY_DEFAULT = 0.75;

const TAGS = { number: '', date: 'date, in ms', text: 'text', unreadable: 'unreadable' };

interface Choice {
  readonly target?: string;
  readonly features: readonly string[];
}

function isLikely({ kind, distinct, filled, rows }: ColumnInfo): boolean {
  const repeats = kind !== 'text' || distinct <= Math.min(MOST_LEVELS_BY_DEFAULT, filled / 2);
  return distinct > 1 && repeats && filled >= LEAST_FILLED_BY_DEFAULT * rows;
}

function likelyChoice(columns: readonly ColumnInfo[]): Choice {
  const likely = columns.filter(isLikely);
  const target = likely.findLast(({ kind }) => kind === 'number') ?? columns.findLast(({ kind }) => kind !== 'text');
  const others = (some: readonly ColumnInfo[]) => some.filter((column) => column !== target).map(({ name }) => name);
  // With nothing else to fit, an unreadable column is chosen, so that its error says what to do.
  const features = others(likely).length > 0 ? others(likely) : others(columns.filter(({ fault }) => fault));
  const chosen = features.slice(0, MOST_FEATURES_BY_DEFAULT);
  // The target's own box is ticked too, so that it becomes a feature if another takes its place.
  return { target: target?.name, features: target ? [...chosen, target.name] : chosen };
}

function tagOf({ kind, filled, rows }: ColumnInfo): string {
  return [TAGS[kind], filled < rows && `${percent(1 - filled / rows)} empty`].filter(Boolean).join(', ');
}

/** The choice of a target and features. The URL holds their places, so that no link gives away their names. */
export class ColumnPicker {
  private columns: readonly ColumnInfo[] = [];
  private boxes: HTMLInputElement[] = [];
  /** What the visitor or a link chose, which outlasts a change in how the file is read. */
  private chosen?: Choice;
  private readonly select = el('select', { id: 'target' });
  private readonly list = div('checks');
  private readonly faults = div('faults');
  readonly element = el('div', { className: 'picker', hidden: true });

  constructor(onChange: () => void) {
    const change = () => {
      this.disableTarget();
      this.chosen = this.namesAt(this.places);
      onChange();
    };
    const clear = () => {
      for (const box of this.boxes) box.checked = false;
      change();
    };
    this.element.append(
      div('field', el('label', { htmlFor: 'target' }, 'Predict'), this.select),
      el('fieldset', {}, el('legend', {}, 'From'), this.list, button('Clear', clear, 'quiet')),
      this.faults,
    );
    this.element.onchange = change;
  }

  reset(): void {
    this.chosen = undefined;
    this.load([]);
  }

  /** Offers these columns, with the choice so far, or the one that `places` holds, or else a likely one. */
  load(columns: readonly ColumnInfo[], places?: Record<string, string>): void {
    this.columns = columns;
    this.element.hidden = columns.length === 0;
    const targets = [...columns.keys()].filter((place) => columns[place].kind !== 'text');
    this.select.replaceChildren(...targets.map((place) => new Option(columns[place].name, String(place))));
    this.chosen ??= places && this.namesAt(places);
    const placeOf = (name?: string) => targets.find((place) => columns[place].name === name);
    const { target, features } =
      this.chosen && placeOf(this.chosen.target) !== undefined ? this.chosen : likelyChoice(columns);
    this.select.value = String(placeOf(target));

    this.boxes = columns.map(({ name }) => el('input', { type: 'checkbox', checked: features.includes(name) }));
    this.list.replaceChildren(
      ...columns.map((column, place) =>
        el('label', {}, this.boxes[place], el('span', {}, column.name), el('small', {}, tagOf(column))),
      ),
    );
    this.faults.replaceChildren(
      ...columns.flatMap(({ fault }) => (fault ? el('p', { className: 'note' }, fault) : [])),
    );
    this.disableTarget();
  }

  get places(): Record<string, string> {
    return this.columns.length > 0 ? { target: this.select.value, features: this.featurePlaces().join('.') } : {};
  }

  /** Throws if the choice leaves nothing to fit. */
  choice(): { target: string; features: string[]; texts: string[] } {
    if (this.select.length === 0) throw new Error('This file has no column of numbers to predict.');
    const chosen = this.featurePlaces().map((place) => this.columns[place]);
    const features = chosen.map(({ name }) => name);
    const texts = chosen.filter(({ kind }) => kind === 'text').map(({ name }) => name);
    if (features.length === 0) throw new Error('Choose at least one column to predict from.');
    return { target: this.columns[Number(this.select.value)].name, features, texts };
  }

  private namesAt({ target, features = '' }: Record<string, string>): Choice {
    const among = (places: string[]) =>
      this.columns.filter((_, place) => places.includes(String(place))).map(({ name }) => name);
    return { target: among([target])[0], features: among(features.split('.')) };
  }

  private featurePlaces(): number[] {
    return this.boxes.flatMap((box, place) => (box.checked && !box.disabled ? place : []));
  }

  private disableTarget(): void {
    for (const [place, box] of this.boxes.entries()) box.disabled = String(place) === this.select.value;
  }
}
