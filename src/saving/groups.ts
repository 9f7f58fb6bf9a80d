import * as v from 'valibot';
import type { ErrorCode } from '../base/errors.js';
import { identityOf, showKey } from '../groups/keys.js';
import { GroupedFits } from '../groups/model.js';
import { defineKind } from './kind.js';
import { linearKind } from './linear.js';
import { count, diagnosticsFields, names } from './shapes.js';

const label = v.union([v.string(), v.number(), v.boolean()]);
const key = v.union([label, v.array(label)]);
const code = v.custom<ErrorCode>((value) => typeof value === 'string', 'Expected an error code');

export const groupsKind = defineKind({
  title: 'a set of grouped fits',
  marker: 'groups',
  shape: v.looseObject({
    groups: v.array(v.looseObject({ key, model: linearKind.shape })),
    failures: v.array(
      v.looseObject({ key, code, message: v.string(), row: v.optional(count), column: v.optional(count) }),
    ),
    groupBy: v.optional(v.union([v.string(), names])),
    diagnostics: v.looseObject({ ...diagnosticsFields, droppedRows: count }),
  }),
  faults({ groups, failures }) {
    const keys = [...groups, ...failures].map((each) => identityOf(each.key));
    return [
      new Set(keys).size < keys.length && 'two groups have the same key',
      ...groups.map(({ key, model }) => {
        const fault = linearKind.faults(model).find(Boolean) ?? false;
        return fault && `in group ${showKey(key)}, ${fault}`;
      }),
    ];
  },
  revive: (fits, functions) =>
    new GroupedFits({
      ...fits,
      groups: fits.groups.map((group) => ({ ...group, model: linearKind.revive(group.model, functions) })),
    }),
});
