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
  readonly features?: readonly string[];
}

const isInformative = ({ kind, distinct, filled }: ColumnInfo) =>
  distinct > 1 && (kind !== 'text' || distinct <= Math.min(MOST_LEVELS_BY_DEFAULT, filled / 2));

function likelyTarget(columns: readonly ColumnInfo[]): string | undefined {
  const number = columns.findLast((column) => column.kind === 'number' && isInformative(column));
  return (number ?? columns.findLast(({ kind }) => kind !== 'text'))?.name;
}

/** Sparse columns are a last resort, and then unreadable ones, whose error says what to do. */
function likelyFeatures(columns: readonly ColumnInfo[], target?: string): string[] {
  const informative = columns.filter(isInformative);
  const full = informative.filter(({ filled, rows }) => filled >= LEAST_FILLED_BY_DEFAULT * rows);
  const unreadable = columns.filter(({ fault }) => fault);
  const best = [full, informative, unreadable].find((some) => some.some(({ name }) => name !== target)) ?? [];
  return best.slice(0, MOST_FEATURES_BY_DEFAULT).map(({ name }) => name);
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
    const { chosen = {} } = this;
    // A new header may have renamed every column.
    const isStale = !!chosen.target && placeOf(chosen.target) === undefined;
    const kept: Choice = isStale ? {} : chosen;
    const { target = likelyTarget(columns), features = likelyFeatures(columns, target) } = kept;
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

  private namesAt({ target = '', features }: Partial<Record<string, string>>): Choice {
    const among = (places: string[]) =>
      this.columns.filter((_, place) => places.includes(String(place))).map(({ name }) => name);
    return { target: among([target])[0], features: features === undefined ? undefined : among(features.split('.')) };
  }

  private featurePlaces(): number[] {
    return this.boxes.flatMap((box, place) => (box.checked && !box.disabled ? place : []));
  }

  private disableTarget(): void {
    for (const [place, box] of this.boxes.entries()) box.disabled = String(place) === this.select.value;
  }
}
