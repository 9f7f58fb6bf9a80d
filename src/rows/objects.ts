// An array of objects, read as columns.
import { GramianError, showValue } from '../base/errors.js';
import { inStretches } from '../base/steps.js';
import type { Columns } from './columns.js';

type Fields = Record<string, unknown>;

export function objectColumns(objects: readonly Fields[]): Columns {
  const checked = (row: number) => {
    const object = objects[row];
    if (typeof object === 'object' && object !== null) return object;
    throw new GramianError('SHAPE', `Row ${row} is ${showValue(object)}, but row 0 is an object.`, { row });
  };
  return {
    rows: objects.length,
    *names() {
      // JSON often leaves out a field that is missing, so the first row need not show them all.
      const names = new Set<string>();
      let previous: string[] = [];
      const collect = (start: number, end: number) => {
        for (let row = start; row < end; row++) {
          let index = 0;
          for (const name in checked(row)) {
            if (name !== previous[index++] && !names.has(name)) previous = [...names.add(name)];
          }
        }
      };
      yield* inStretches(objects.length, collect, 4096);
      return [...names];
    },
    get: (name) => (objects.some((_, row) => name in checked(row)) ? { at: (row) => checked(row)[name] } : undefined),
    rowCopier(names) {
      const fields = Object.keys(objects[0]);
      const places = Int32Array.from(fields, (field) => names.indexOf(field));
      // Within for-in a field is read several times faster than by its name, but every field is visited.
      if (fields.length > 4 * names.length) return undefined;
      const wanted = names.filter((name) => name !== undefined).length;
      return (start, count, into, at) => {
        for (let row = start, to = at; row < start + count; row++, to += names.length) {
          const object = checked(row);
          let index = 0;
          let found = 0;
          for (const field in object) {
            if (field !== fields[index]) return false;
            const place = places[index++];
            const cell = object[field];
            if (place < 0 || typeof cell !== 'number') continue;
            into[to + place] = cell;
            found++;
          }
          if (found < wanted) return false;
        }
        return true;
      };
    },
  };
}
