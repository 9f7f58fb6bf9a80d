// The sums of a window that moves forward. Subtracting the row that leaves would let one spike spoil every later
// window. So a window is cut at a pivot, one of its own rows, about whose values all is summed:
//
//     start ······· pivot ······· last
//     └── suffix ──┘└──── prefix ────┘
//
// The prefix grows. The suffixes are summed backwards, once for each pivot, and the newest row takes over when the pivot
// leaves. A long window keeps only some suffixes as checkpoints, and sums the segment between two of them when it is due.

import { inTurn, type Steps } from '../base/steps.js';
import { recordLength, type Sums } from '../batched/sums.js';
import type { RecentRows } from './recent-rows.js';

/** The values in a segment's records, unless there would then be more checkpoints than that. */
const SEGMENT_VALUES = 2 ** 16;

/** The record that `total` fills. The prefix follows it, then the segment, and then the checkpoints. */
export const TOTAL = 0;
const [PREFIX, SEGMENT] = [1, 2];

export class WindowSums<Kind extends Sums> {
  readonly sums: Kind;
  private readonly segmentLength: number;
  private pivot = -1;
  /** The first row that the prefix lacks. */
  private next = 0;
  /** The rows in the shortest suffix of the segment at hand. */
  private shortest = 0;

  /** No suffix will have more than `longest` rows. */
  constructor(
    private readonly rows: RecentRows,
    longest: number,
    Records: new (...args: ConstructorParameters<typeof Sums>) => Kind,
  ) {
    const columns = rows.row.length;
    const ample = Math.max(SEGMENT_VALUES / recordLength(columns), Math.sqrt(longest));
    this.segmentLength = Math.min(Math.ceil(ample), longest + 1);
    const checkpoints = Math.floor(longest / this.segmentLength) + 1;
    this.sums = new Records(columns, SEGMENT + this.segmentLength + checkpoints, rows.data.weightScale);
  }

  /** Whether `total` needs no `prepare` for this window. */
  isReady(start: number, last: number): boolean {
    return this.pivot - start >= this.shortest && this.next >= last;
  }

  hasSummed(last: number): boolean {
    return this.next > last;
  }

  /** `newest` is the window's last row that counts. No window may start or end before an earlier one. */
  *prepare(start: number, last: number, newest: number): Steps<void> {
    const { sums, rows, segmentLength } = this;
    const checkpoints = SEGMENT + segmentLength;
    const work = 8 * sums.length;
    if (this.pivot < start) {
      this.pivot = this.next = newest;
      rows.read(newest);
      sums.shift.set(rows.row);
      sums.clear(PREFIX);
      const covered = newest - start - ((newest - start) % segmentLength);
      yield* inTurn(covered, work, (done) => {
        const [from, to] = [Math.ceil(done / segmentLength), Math.ceil((done + 1) / segmentLength)];
        this.add(newest - 1 - done, checkpoints + from, checkpoints + to);
      });
      this.shortest = Number.POSITIVE_INFINITY;
    }
    const length = this.pivot - start;
    if (length < this.shortest) {
      this.shortest = length - (length % segmentLength);
      sums.copy(checkpoints + this.shortest / segmentLength, SEGMENT);
      const first = this.pivot - 1 - this.shortest;
      yield* inTurn(length - this.shortest, work, (done) => this.add(first - done, SEGMENT + done, SEGMENT + done + 1));
    }
    yield* inTurn(last - this.next, work, () => this.add(this.next++, PREFIX, PREFIX));
  }

  /** Sums rows `start` to `last`, both included, into the record `TOTAL`. Each window is summed only once. */
  total(start: number, last: number): void {
    this.add(last, PREFIX, PREFIX);
    this.next = last + 1;
    this.sums.join(SEGMENT + this.pivot - start - this.shortest, PREFIX, TOTAL);
  }

  private add(row: number, from: number, to: number): void {
    const weight = this.rows.read(row);
    this.sums.add(this.rows.row, weight, from, to);
  }
}
