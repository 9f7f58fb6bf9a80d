import * as v from 'valibot';
import type { BasisFunction } from '../basis/custom.js';
import type { Faults } from './faults.js';

export type Functions = Readonly<Record<string, BasisFunction>>;

/** How one kind of result is recognised, checked and rebuilt. */
export interface Kind<Result, Data = unknown> {
  /** What messages call it. */
  readonly title: string;
  /** A field that no other kind has, which identifies a structured clone. */
  readonly marker: string;
  /** Fields that it does not list are kept as they are. */
  readonly shape: v.GenericSchema<unknown, Data>;
  faults(data: Data): Faults;
  revive(data: Data, functions: Functions): Result;
}

/** Checks a kind's functions against its shape, and then hides the shape's type. */
export function defineKind<Result, Data>(kind: Kind<Result, Data>): Kind<Result> {
  return kind;
}

/** The first way in which the data are not a sound result of this kind. */
export function faultIn(kind: Kind<unknown>, data: unknown): string | undefined {
  const [issue] = v.safeParse(kind.shape, data, { abortEarly: true }).issues ?? [];
  if (!issue) return kind.faults(data).find((fault) => fault !== false);
  const where = v.getDotPath(issue) ?? 'its value';
  return issue.input === undefined ? `${where} is missing` : `${where} is wrong (${issue.message})`;
}
