import type { GroupedFits } from '../groups/model.js';
import type { AnyGlmModel } from '../iterated/model.js';
import type { Moments } from '../moments/moments.js';
import type { PcaModel } from '../pca/model.js';
import type { AnyLinearModel } from '../regression/model.js';
import { isRecord } from './encoding.js';
import { glmKind } from './glm.js';
import { groupsKind } from './groups.js';
import type { Kind } from './kind.js';
import { linearKind } from './linear.js';
import { momentsKind } from './moments.js';
import { pcaKind } from './pca.js';

interface Results {
  linear: AnyLinearModel;
  glm: AnyGlmModel;
  groups: GroupedFits<AnyLinearModel>;
  pca: PcaModel;
  moments: Moments;
}

/** What a saved file can hold. */
export type SavedKind = keyof Results;
/** The result of that kind, or any result that can be saved. */
export type Saved<Name extends SavedKind = SavedKind> = Results[Name];

export const KINDS: { [Name in SavedKind]: Kind<Saved<Name>> } = {
  linear: linearKind,
  glm: glmKind,
  groups: groupsKind,
  pca: pcaKind,
  moments: momentsKind,
};
export const KIND_NAMES = Object.keys(KINDS) as SavedKind[];

/** Which kind of result this is, or undefined if it is none that can be saved. */
export function kindOf(value: unknown): SavedKind | undefined {
  return isRecord(value) ? KIND_NAMES.find((name) => KINDS[name].marker in value) : undefined;
}
