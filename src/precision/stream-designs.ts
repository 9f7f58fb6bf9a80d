import type { Design } from '../backend/design.js';
import { designOf } from '../backend/design-of.js';
import { survey } from '../backend/survey.js';
import { canonicalJson } from '../base/canonical-json.js';
import { GramianError, showValue } from '../base/errors.js';
import { type Basis, partsOf } from '../basis/basis.js';
import type { Job } from '../job/job.js';
import { checkWidth } from '../moments/moments.js';
import { checkTarget, type DataOptions, type Signature } from '../rows/call.js';
import { ChunkReader } from '../rows/chunks.js';
import { oneHot, schemaOf } from '../rows/one-hot.js';
import { type Schema, unionOfLevels } from '../rows/schema.js';
import { Selection } from '../rows/selection.js';
import { VanishingColumns } from '../rows/vanishing.js';

export interface StreamCall {
  readonly signature: Pick<Signature<object>, 'caller' | 'target'>;
  readonly source: unknown;
  readonly options: DataOptions & { basis?: Basis; signal?: AbortSignal };
  readonly job: Job;
  /** Known if the stream has been read before. */
  readonly schema?: Schema;
  readonly rows?: number;
}

export interface StreamedDesign {
  readonly design: Design;
  readonly firstRow: number;
}

export function changedStream(before: number | undefined, now: number): GramianError {
  const found = `The stream had ${before} rows, and ${now} when it was opened again`;
  return new GramianError('STREAM', `${found}. The function must return a new stream of the same rows each time.`);
}

function lateLevel(before: Schema, now: Schema): GramianError {
  const column = now.findIndex(({ levels }, j) => levels?.some((level) => !before[j].levels?.includes(level)));
  const level = now[column].levels?.find((each) => !before[column].levels?.includes(each));
  const found = `Column ${showValue(now[column].name)} first has the level ${showValue(level)} late in the stream`;
  const remedy = 'List its levels in categories, or pass a function that reopens the stream';
  return new GramianError('UNSEEN_LEVEL', `${found}, after the basis was fixed. ${remedy}.`, { option: 'categories' });
}

/** One reading of a stream, as a design for each chunk in which some row counts. */
export class StreamDesigns {
  readonly reader: ChunkReader;
  /** Rows of the other chunks that `missing: 'drop'` left out. */
  droppedRows = 0;
  schema?: Schema;
  private readonly selection: Selection;
  private readonly vanishing?: VanishingColumns;
  private fixed = false;
  private basis?: Basis;

  constructor(private readonly call: StreamCall) {
    [this.schema, this.basis] = [call.schema, call.options.basis];
    this.selection = new Selection(call.options);
    // Any other basis may tell the smallest x from 0.
    const parts = this.basis ? partsOf(this.basis) : [];
    if (parts.every(({ kind }) => kind === 'identity' || kind === 'polynomial'))
      this.vanishing = new VanishingColumns();
    this.reader = new ChunkReader(call.source, call.options, this.selection, call.job, {
      checkColumns: this.basis && this.basis.kind !== 'identity' ? undefined : checkWidth,
      takesY: call.signature.target !== 'none',
    });
  }

  /** Whether a later level would find no place in the basis. */
  get needsLevels(): boolean {
    return this.fixed && !this.reader.ended && this.selection.coders.some((coder) => typeof coder?.given === 'string');
  }

  async next(): Promise<StreamedDesign | undefined> {
    const { signature, job } = this.call;
    const { coders } = this.selection;
    for (let chunk = await this.reader.next(); chunk; chunk = await this.reader.next()) {
      const { data, firstRow } = chunk;
      checkTarget(signature, data.y);
      const isWhole = firstRow === 0 && this.reader.ended;
      if (!isWhole) this.vanishing?.clear(data);
      const own = await job.run(schemaOf(data, coders));
      const schema = own && this.schema ? unionOfLevels([this.schema, own]) : own;
      if (this.fixed && canonicalJson(schema) !== canonicalJson(this.schema))
        throw lateLevel(this.schema as Schema, schema as Schema);
      try {
        const design = await job.run(designOf(oneHot(data, coders, schema), this.basis));
        // A whole stream is fitted as rows in memory are, and surveyed then.
        if (!isWhole) survey(design, true);
        // Only Moments of the columns themselves can take in a new level.
        this.fixed = design.basis.kind !== 'identity';
        [this.schema, this.basis] = [schema, design.basis];
        return { design, firstRow };
      } catch (error) {
        if (!(error instanceof GramianError && error.code === 'NO_ROWS')) throw error;
        this.droppedRows += data.rows - data.zeroWeights;
      }
    }
    this.vanishing?.check();
    return undefined;
  }
}
