import { button, div, el } from '../ui/dom.ts';
import type { ColumnInfo } from './tasks.ts';

/** Text with more levels than this is more likely a label than a category. */
const MOST_LEVELS_BY_DEFAULT = 12;
const MOST_FEATURES_BY_DEFAULT = 50;

/** The choice of a target and features. The URL holds their places, so that no link gives away their names. */
export class ColumnPicker {
  private columns: readonly ColumnInfo[] = [];
  private boxes: HTMLInputElement[] = [];
  private readonly select = el('select', { id: 'target' });
  private readonly list = div('checks');
  readonly element = el('div', { className: 'picker', hidden: true });

  constructor(onChange: () => void) {
    const clear = () => {
      for (const box of this.boxes) box.checked = false;
      onChange();
    };
    this.element.append(
      div('field', el('label', { htmlFor: 'target' }, 'Predict'), this.select),
      el('fieldset', {}, el('legend', {}, 'From'), this.list, button('Clear', clear, 'quiet')),
    );
    this.element.onchange = () => {
      this.disableTarget();
      onChange();
    };
  }

  /** Offers these columns, with the choice that `places` holds or else a likely one. */
  load(columns: readonly ColumnInfo[], places: Record<string, string> = {}): void {
    this.columns = columns;
    this.element.hidden = columns.length === 0;
    const numeric = [...columns.keys()].filter((place) => columns[place].levels === undefined);
    this.select.replaceChildren(...numeric.map((place) => new Option(columns[place].name, String(place))));
    const target = numeric.find((place) => String(place) === places.target);
    this.select.value = String(target ?? numeric.findLast((place) => columns[place].varies) ?? numeric[0]);

    const likely = [...columns.keys()]
      .filter((place) => columns[place].varies && (columns[place].levels ?? 0) <= MOST_LEVELS_BY_DEFAULT)
      .slice(0, MOST_FEATURES_BY_DEFAULT);
    const chosen = places.features?.split('.') ?? likely.map(String);
    this.boxes = columns.map((_, place) => el('input', { type: 'checkbox', checked: chosen.includes(String(place)) }));
    this.list.replaceChildren(
      ...columns.map(({ name, levels }, place) =>
        el('label', {}, this.boxes[place], el('span', {}, name), levels === undefined ? '' : el('small', {}, 'text')),
      ),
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
    const texts = chosen.filter(({ levels }) => levels !== undefined).map(({ name }) => name);
    if (features.length === 0) throw new Error('Choose at least one column to predict from.');
    return { target: this.columns[Number(this.select.value)].name, features, texts };
  }

  private featurePlaces(): number[] {
    return this.boxes.flatMap((box, place) => (box.checked && !box.disabled ? place : []));
  }

  private disableTarget(): void {
    for (const [place, box] of this.boxes.entries()) box.disabled = String(place) === this.select.value;
  }
}
