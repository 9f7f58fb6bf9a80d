import * as v from 'valibot';
import { GramianError } from '../errors.js';
import { isRecord } from './encoding.js';
import type { Kind } from './kind.js';
import { linearKind } from './linear.js';
import { momentsKind } from './moments.js';
import { pcaKind } from './pca.js';

export const KINDS = { linear: linearKind, pca: pcaKind, moments: momentsKind };

/** What a saved file can hold. */
export type SavedKind = keyof typeof KINDS;
/** The result of that kind, or any result that can be saved. */
export type Saved<Name extends SavedKind = SavedKind> = ReturnType<(typeof KINDS)[Name]['revive']>;

export const KIND_NAMES = Object.keys(KINDS) as SavedKind[];

/** Which kind of result this is, or undefined if it is none that can be saved. */
export function kindOf(value: unknown): SavedKind | undefined {
  return isRecord(value) ? KIND_NAMES.find((name) => KINDS[name].marker in value) : undefined;
}

/** The first way in which the data are not a sound result of this kind. */
export function faultIn(kind: Kind<unknown>, data: unknown): string | undefined {
  const [issue] = v.safeParse(kind.shape, data, { abortEarly: true }).issues ?? [];
  if (issue) {
    const where = v.getDotPath(issue) ?? 'its value';
    return issue.input === undefined ? `${where} is missing` : `${where} is wrong (${issue.message})`;
  }
  try {
    const mismatch = kind.sizes(data).find(([, actual, expected]) => actual !== undefined && actual !== expected);
    return mismatch && `${mismatch[0]} has size ${mismatch[1]}, where the rest implies ${mismatch[2]}`;
  } catch (error) {
    if (error instanceof GramianError) return `its basis does not fit its columns (${error.message})`;
    throw error;
  }
}
