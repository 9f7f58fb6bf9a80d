import { button, div, el } from '../ui/dom.ts';
import { Failure } from '../work/failure.ts';
import { describeLeftOut, type Roles, reasonsToLeaveOut, tagOf, widthOf } from './columns.ts';
import type { ColumnInfo } from './inspect.ts';
import type { Choice } from './rows.ts';

/** The place of no column. */
const NONE = 'none';

/** The choice of a target and features. The URL holds their places, so that no link gives away their names. */
export class ColumnPicker {
  private columns: readonly ColumnInfo[] = [];
  private boxes: HTMLInputElement[] = [];
  private reasons = new Map<string, string>();
  /** What the visitor or a link chose, which outlasts a change in how the file is read. */
  private chosen?: Partial<Choice>;
  private readonly select = el('select', { id: 'target' });
  private readonly list = div('checks');
  readonly element = el('div', { className: 'picker', hidden: true });

  /** `linked` is a link's choice. */
  constructor(
    private readonly roles: Roles,
    onChange: () => void,
    private readonly linked?: Record<string, string>,
  ) {
    const change = () => {
      this.disableBoxes();
      this.chosen = this.namesAt(this.places);
      onChange();
    };
    const clear = () => {
      for (const box of this.boxes) box.checked = false;
      change();
    };
    this.element.append(
      div('field', el('label', { htmlFor: 'target' }, roles.targetLabel), this.select),
      el('fieldset', {}, el('legend', {}, roles.featuresLabel), this.list, button('Clear', clear, 'quiet')),
    );
    this.element.onchange = change;
  }

  /** Offers these columns, with the choice so far, or else a likely one. */
  load(columns: readonly ColumnInfo[]): void {
    if (columns === this.columns) return;
    const { roles } = this;
    this.columns = columns;
    this.element.hidden = false;
    const places = new Map(roles.predicts ? [] : [['', NONE]]);
    for (const [place, column] of columns.entries()) if (roles.canBeTarget(column)) places.set(column.name, `${place}`);
    this.select.replaceChildren(...[...places].map(([name, place]) => new Option(name || 'Nothing', place)));

    this.chosen ??= this.linked && this.namesAt(this.linked);
    // A new header may have renamed every column.
    const isStale = this.chosen?.target !== undefined && !places.has(this.chosen.target);
    const { target = roles.likelyTarget(columns)?.name ?? '', features } = (!isStale && this.chosen) || {};
    this.select.value = places.get(target) ?? '';
    this.reasons = reasonsToLeaveOut(columns, roles, target);

    const isTicked = (name: string) => features?.includes(name) ?? !this.reasons.has(name);
    this.boxes = columns.map(({ name }) => el('input', { type: 'checkbox', checked: isTicked(name) }));
    this.list.replaceChildren(
      ...columns.map((column, place) =>
        el(
          'label',
          {},
          this.boxes[place],
          el('span', {}, el('span', {}, column.name), ' ', el('small', {}, tagOf(column))),
        ),
      ),
    );
    this.disableBoxes();
  }

  get places(): Record<string, string> {
    return this.columns.length > 0 ? { target: this.select.value, features: this.featurePlaces().join('.') } : {};
  }

  /** Names every column that has no part in the analysis, with the reason. */
  get leftOut(): string {
    const used = new Set([Number(this.select.value), ...this.featurePlaces()]);
    const unused = this.columns.filter((_, place) => !used.has(place));
    return describeLeftOut(unused.map(({ name }) => [name, this.reasons.get(name) ?? 'not ticked']));
  }

  /** Throws if the choice leaves nothing to fit. */
  choice(): Choice {
    const { target = '' } = this.namesAt(this.places);
    const chosen = this.featurePlaces().map((place) => this.columns[place]);
    const width = chosen.reduce((sum, column) => sum + widthOf(column), 0);
    const targetColumn = this.columns.find(({ name }) => name === target);
    const lack = this.roles.lack(width, targetColumn);
    if (lack) throw new Failure(lack);
    return {
      target,
      targetKind: targetColumn?.kind,
      targetValues: targetColumn?.distinct ?? 0,
      features: chosen.map(({ name }) => name),
      unraised: chosen.filter(({ kind }) => kind === 'text' || kind === 'vector').map(({ name }) => name),
      width,
      rows: Math.max(...this.columns.map(({ rows }) => rows)),
    };
  }

  private namesAt({ target = '', features }: Partial<Record<string, string>>): Partial<Choice> {
    const among = (places: string[]) =>
      this.columns.filter((_, place) => places.includes(String(place))).map(({ name }) => name);
    return {
      target: target === NONE ? '' : among([target])[0],
      features: features === undefined ? undefined : among(features.split('.')),
    };
  }

  private featurePlaces(): number[] {
    return this.boxes.flatMap((box, place) => (box.checked && !box.disabled ? place : []));
  }

  private disableBoxes(): void {
    const { roles, columns, select } = this;
    for (const [place, box] of this.boxes.entries())
      box.disabled = (roles.predicts && String(place) === select.value) || !!roles.bar?.(columns[place]);
  }
}
