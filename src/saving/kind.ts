import type * as v from 'valibot';
import type { Sizes } from './shapes.js';

/** How one kind of result is recognised, checked and rebuilt. */
export interface Kind<Result, Data = unknown> {
  /** What messages call it. */
  readonly title: string;
  /** A field that no kind listed later has, which identifies a structured clone. */
  readonly marker: string;
  readonly shape: v.GenericSchema<unknown, Data>;
  sizes(data: Data): Sizes;
  revive(data: Data): Result;
}

export function defineKind<Result, Data>(kind: Kind<Result, Data>): Kind<Result> {
  return kind;
}
