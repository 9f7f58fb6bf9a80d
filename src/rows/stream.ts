// A stream as one dataset after another, with its categories expanded, for as many readings as it allows.
import { GramianError, showValue } from '../base/errors.js';
import { checkTarget, type DataOptions, type Signature } from './call.js';
import { type Chunk, ChunkReader, type Pace } from './chunks.js';
import { oneHot, schemaOf } from './one-hot.js';
import { haveSameLevels, type Schema, unionOfLevels } from './schema.js';
import { Selection } from './selection.js';

function lateLevel(before: Schema, now: Schema): GramianError {
  const column = now.findIndex(({ levels }, j) => levels?.some((level) => !before[j].levels?.includes(level)));
  const level = now[column].levels?.find((each) => !before[column].levels?.includes(each));
  const found = `Column ${showValue(now[column].name)} first has the level ${showValue(level)} late in the stream`;
  const remedy = 'List its levels in categories, or pass a function that reopens the stream';
  return new GramianError('UNSEEN_LEVEL', `${found}, after the basis was fixed. ${remedy}.`, { option: 'categories' });
}

function emptyFeature(name: string): GramianError {
  const message = `No rows are left: column ${showValue(name)} is empty. Leave it out of features.`;
  return new GramianError('NO_ROWS', message, { option: 'features' });
}

/** A column may be empty in one chunk, and prove to be text in another. */
function withLevelsOf(own: Schema, before: Schema): Schema {
  const asText = (schema: Schema, other: Schema) => schema.map((column, j) => (column.levels ? column : other[j]));
  const union = unionOfLevels([asText(before, own), asText(own, before)]);
  if (union) return union;
  throw new GramianError(
    'STREAM',
    "The stream's batches order a category's levels differently. List them in categories.",
  );
}

export interface StreamCall {
  readonly signature: Pick<Signature<object>, 'caller' | 'target'>;
  readonly source: unknown;
  readonly options: DataOptions & { signal?: AbortSignal; backend?: string };
  /** Sees the number of columns before anything is allocated for them. */
  readonly checkColumns?: (columns: number) => void;
  /** Makes each reading's selection, if it is not the usual one. */
  readonly select?: () => Selection;
}

/** `y` is what a call had beside its stream. */
export function refuseY({ caller }: StreamCall['signature'], y: unknown): void {
  if (y === undefined) return;
  const remedy = 'Yield batches of { x, y }, or name a target';
  throw new GramianError('STREAM', `${caller} takes no y beside a stream. ${remedy}.`);
}

export class Stream {
  readonly rereadable: boolean;
  /** Known once it has been read to its end. */
  rows?: number;
  /** With every level so far. */
  schema?: Schema;
  /** Set once a basis has been placed, in which a later level would find no room. */
  levelsAreFixed = false;
  /** Set if each reading's chunks, after its first, should be as large as they may. */
  wantsLargeChunks = false;
  /** The reading that is under way. */
  reading?: { readonly reader: ChunkReader; readonly selection: Selection };
  private peeked?: Chunk;
  private empty?: readonly string[];

  constructor(
    readonly call: StreamCall,
    private readonly pace: Pace,
  ) {
    this.rereadable = typeof call.source === 'function';
  }

  /** Whether the chunk in hand holds all the rows. */
  isWhole({ firstRow }: Chunk): boolean {
    return firstRow === 0 && !!this.reading?.reader.ended;
  }

  /** The chunk that `next` will give. */
  async peek(): Promise<Chunk | undefined> {
    this.peeked ??= await this.next();
    return this.peeked;
  }

  /** Undefined at the end, after which the next call starts another reading. */
  async next(): Promise<Chunk | undefined> {
    const { call, pace, peeked } = this;
    this.peeked = undefined;
    if (peeked) return peeked;
    this.reading ??= this.open();
    const { reader, selection } = this.reading;
    if (this.wantsLargeChunks && reader.rows > 0) reader.enlarge();
    const chunk = await reader.next();
    if (call.options.missing === 'drop' && selection.awaited.length > 0) {
      if (this.rereadable && !this.empty && !reader.ended) return this.restartWithoutEmpty(reader, selection);
      if (reader.ended && chunk?.firstRow !== 0) throw emptyFeature(selection.awaited[0]);
    }
    if (reader.ended) this.checkLength(reader.rows);
    if (!chunk) return void this.close();
    checkTarget(call.signature, chunk.data.y);
    const own = await pace.run(schemaOf(chunk.data, selection));
    const schema = own && this.schema ? withLevelsOf(own, this.schema) : own;
    if (this.levelsAreFixed && !haveSameLevels(schema, this.schema))
      throw lateLevel(this.schema as Schema, schema as Schema);
    this.schema = schema;
    return { ...chunk, data: oneHot(chunk.data, selection, schema) };
  }

  close(): void {
    this.reading?.reader.close();
    this.reading = undefined;
  }

  /** A column that starts empty drops the first rows if it has a value later, and otherwise has no term. */
  private async restartWithoutEmpty(reader: ChunkReader, selection: Selection): Promise<Chunk | undefined> {
    while (selection.empty.length > 0 && !reader.ended) await reader.next();
    this.empty = selection.empty;
    this.close();
    return this.next();
  }

  private open() {
    const { source, options, signature, checkColumns, select } = this.call;
    const selection = select?.() ?? new Selection(options);
    const demands = { checkColumns, takesY: signature.target !== 'none', empty: this.empty };
    return { selection, reader: new ChunkReader(source, options, selection, this.pace, demands) };
  }

  private checkLength(rows: number): void {
    this.rows ??= rows;
    if (rows === this.rows) return;
    const found = `The stream had ${this.rows} rows, and ${rows} when it was opened again`;
    throw new GramianError('STREAM', `${found}. The function must return a new stream of the same rows each time.`);
  }
}
