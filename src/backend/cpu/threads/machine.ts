/** What the pool has found out. It stands apart, so that a bundle which only predicts holds no worker's program. */
export const machine: { cores?: number; blocked: boolean } = { blocked: false };
