import type fc from 'fast-check';
import { GramianError } from 'gramian';
import type { Context } from '../contract/case.ts';
import type { Measurement } from '../support/contract.ts';

export interface Success {
  diagnostics: { precision: string; passes: number; fallback?: string };
  measurements: Measurement[];
}

/** A kind of random problem, and how to run one and measure its true errors. */
export interface Family<Draw extends { tolerance: number } = { tolerance: number }> {
  name: string;
  draws: fc.Arbitrary<Draw>;
  /** How many draws the quick suite takes. */
  quickRuns: number;
  /** The error codes by which the contract lets this draw fail. */
  excuses(draw: Draw, context: Context): string[];
  measure(draw: Draw, context: Context): Promise<Success>;
}

/** The measured result, or the code of a failure that the contract allows. Any other failure is thrown. */
export async function trial(family: Family, draw: { tolerance: number }, context: Context): Promise<Success | string> {
  try {
    return await family.measure(draw, context);
  } catch (error) {
    if (error instanceof GramianError && family.excuses(draw, context).includes(error.code)) return error.code;
    throw error;
  }
}
