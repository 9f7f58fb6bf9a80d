import { expect } from '@playwright/test';

const closeTo = (...values: number[]) => values.map((value) => expect.closeTo(value, 4));

/** What app/large.js reports. */
export const expectedLarge = closeTo(1, 2, 0);

/** What app/fit.js reports when it has run on this backend. */
export function expectedReport(backend: string) {
  return {
    backend,
    fallback: null,
    line: closeTo(0.6, 0.8, 0.1040880387),
    bump: closeTo(4),
    pca: closeTo(62.5, -0.6, 0.8),
  };
}
