/** Long work that yields wherever the thread may be let go. `Job.run` does so, and `finish` never does. */
export type Steps<Result> = Generator<void, Result, void>;

/** Rows that a simple loop gets through in about a millisecond. */
export const STEP_ROWS = 2 ** 16;
/** Simple operations that take about as long. */
export const STEP_WORK = 2 ** 18;

export function finish<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Steps that have all been taken. */
const DONE = /* @__PURE__ */ ready(undefined);

function* eachStretch(rows: number, work: (start: number, end: number) => void, size: number): Steps<void> {
  for (let start = 0; start < rows; start += size) {
    work(start, Math.min(start + size, rows));
    yield;
  }
}

/** Calls `work` on one stretch of rows after another. Less than a stretch is done at once, to spare small fits. */
export function inStretches(rows: number, work: (start: number, end: number) => void, size = STEP_ROWS): Steps<void> {
  if (rows >= size) return eachStretch(rows, work, size);
  if (rows > 0) work(0, rows);
  return DONE;
}

/** Calls `each` for every index under `count`, where a call takes about `work` operations. */
export function inTurn(count: number, work: number, each: (index: number) => void): Steps<void> {
  const stretch = (start: number, end: number) => {
    for (let index = start; index < end; index++) each(index);
  };
  return inStretches(count, stretch, Math.ceil(STEP_WORK / (work + 1)));
}

export function* mapSteps<From, To>(steps: Steps<From>, map: (result: From) => To): Steps<To> {
  return map(yield* steps);
}

// biome-ignore lint/correctness/useYield: there is no work left to divide.
export function* ready<Result>(result: Result): Steps<Result> {
  return result;
}
