// Rows, wherever they come from, as the precision loop reads them.
import type { Design } from '../backend/design.js';
import type { Basis } from '../basis/basis.js';
import type { Job } from '../job/job.js';
import type { Schema } from '../rows/schema.js';

/** Some rows that are at hand. Their design has been surveyed. */
export interface Chunk {
  readonly design: Design;
  /** Reports the progress of these rows as a part of all. */
  readonly job: Job;
  /** Their place in a stream. */
  readonly firstRow?: number;
}

/** The work of one reading of the rows. */
export interface Pass {
  /** Where an earlier pass has placed the basis, every chunk's design must have this one. */
  readonly basis?: Basis;
  add(chunk: Chunk): Promise<void>;
}

/** What is known of a stream only at its end. */
export interface Ending {
  readonly rows: number;
  /** Rows that `missing: 'drop'` left out, in chunks of which no row counted. */
  readonly droppedRows: number;
  readonly schema?: Schema;
}

/** What is known of the rows before they are read. */
export interface Outline {
  /** The design of the first chunk. */
  readonly design: Design;
  /** Whether more chunks may follow it. */
  readonly streamed: boolean;
  readonly rereadable: boolean;
  /** Rows times columns squared in the whole call, of which these rows may be one group. */
  readonly work: number;
  /** Set if the rows are few, and float64 has already fallen short on them, as it does where columns are dependent. */
  readonly isHard?: boolean;
}

export interface RowSource extends Outline {
  /** Hands each chunk in turn to the pass. */
  read(pass: Pass): Promise<Ending | undefined>;
  /** For a stream: starts its next reading, and gives the first design of that, with this basis if it is placed. */
  reopen?(basis?: Basis): Promise<Design>;
  /** For a stream: asks for fewer and larger chunks. */
  enlarge?(): void;
}

/** Rows that are all at hand: in memory, on a device, or a stream's only chunk. */
export function wholeSource(chunk: Chunk, rowsInCall = chunk.design.data.rows): RowSource {
  const { design } = chunk;
  const read = (pass: Pass) => pass.add(chunk) as Promise<undefined>;
  return { design, streamed: false, rereadable: true, work: rowsInCall * design.width ** 2, read };
}
