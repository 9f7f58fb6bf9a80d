// Records into pieces. Cells become numbers at once, while they are young and in the cache, however long a piece is.
import type { Choice } from '../choose.js';
import { type ColumnValues, type Piece, type ReaderOptions, rowsPerPiece } from '../piece.js';
import { bare, CellFault, holdsValues, isMissingNumber, textReader, ValueReader } from './cells.js';
import { cellError, type FaultyCell } from './faults.js';
import { plainNumber, storeDecimal } from './numbers.js';
import type { Records } from './records.js';

export interface CsvColumn<Reader = ValueReader | ((cell: string) => string | null)> {
  readonly position: number;
  readonly name: string;
  readonly reader: Reader;
  /** Whether it has had no value yet, and so may still prove to be text. */
  readonly undecided?: boolean;
}

type ValueColumn = CsvColumn<ValueReader>;

/** Columns that lie a power of two apart would evict each other from the cache. */
const PADDING_ROWS = 8;
/** Few enough that their cells stay in the cache while each column is visited in turn. */
const BLOCK_ROWS = 32;
const MOST_VALUES = 1 << 22;
/** Of each column, in the rows that were read with the first. */
const MOST_FAULTS = 20;

/** Keeps the list of lines only if they have gaps. */
function lineFinder(lines: readonly number[]): (row: number) => number {
  const first = lines[0];
  const gaps = lines.at(-1) === first + lines.length - 1 ? undefined : Uint32Array.from(lines, (line) => line - first);
  return (row) => first + (gaps?.[row] ?? row);
}

function readOther(reader: ValueReader, cell: string): number {
  const plain = reader.plain ? plainNumber(cell, reader.mark) : Number.NaN;
  return Number.isNaN(plain) ? reader.read(cell) : plain;
}

export class Gatherer {
  private numeric: ValueColumn[] = [];
  private textual: CsvColumn<(cell: string) => string | null>[] = [];
  private readonly capacity: number;
  /** One numeric column after another, each with room for `capacity` rows. */
  private values = new Float64Array(0);
  private texts: (string | null)[][] = [];
  private lines: number[] = [];

  constructor(
    private readonly file: string,
    private readonly choice: Choice,
    private columns: readonly CsvColumn[],
    private readonly options: ReaderOptions,
  ) {
    const width = columns.length;
    this.capacity = Math.min(rowsPerPiece(width), Math.floor(MOST_VALUES / width)) + PADDING_ROWS;
    this.begin();
  }

  /** Yields each piece that the records fill. */
  *add(records: Records): Generator<Piece> {
    const columns = this.columns.map((column) => (column.undecided ? this.decide(column, records) : column));
    const turnsToText = columns.some(({ reader }, j) => reader !== this.columns[j].reader);
    if (turnsToText) yield this.piece();
    this.columns = columns;
    if (turnsToText) this.begin();
    for (let start = 0, to = records.rows.length; start < to; ) {
      const end = Math.min(to, start + BLOCK_ROWS, start + this.capacity - this.lines.length);
      try {
        this.store(records, start, end);
      } catch (error) {
        throw error instanceof CellFault ? cellError(this.file, this.faultsIn(records, start), this.options) : error;
      }
      start = end;
      if (this.lines.length < this.capacity) continue;
      yield this.piece();
      this.begin();
    }
  }

  /** The rows since the last full piece. */
  piece(): Piece {
    const { values, texts, lines, capacity, choice } = this;
    let [start, text] = [-capacity, 0];
    const columns = this.columns.map(({ reader }): ColumnValues => {
      if (typeof reader === 'function') return texts[text++];
      start += capacity;
      return values.subarray(start, start + lines.length);
    });
    return { names: choice.names, columns: choice.complete(columns), lineOf: lineFinder(lines) };
  }

  /** A column's first value settles what it holds. After a placeholder such as None was taken for no number, it is too late. */
  private decide(column: CsvColumn, { rows }: Records): CsvColumn {
    const { options } = this;
    const text = textReader(options);
    const first = rows.find((cells) => text(cells[column.position]) !== null);
    if (!first) return column;
    const cell = bare(first[column.position]);
    const isText = !isMissingNumber(cell, options) && !holdsValues([cell], options);
    return { ...column, reader: isText ? text : column.reader, undecided: false };
  }

  private faultsIn({ rows, lines }: Records, start: number): FaultyCell[] {
    const faults = this.numeric.flatMap(({ position, name, reader }) => {
      const own: FaultyCell[] = [];
      for (let row = start; row < rows.length && own.length < MOST_FAULTS; row++) {
        const [cell, line] = [bare(rows[row][position]), lines[row]];
        const fault = reader.faultIn(cell);
        if (fault) own.push({ name, place: `Line ${line}`, line, cell, fault });
      }
      return own;
    });
    return faults.sort((a, b) => Number(a.line) - Number(b.line));
  }

  private begin(): void {
    const { columns } = this;
    this.numeric = columns.filter((column): column is ValueColumn => column.reader instanceof ValueReader);
    this.textual = columns.filter((column): column is Gatherer['textual'][0] => typeof column.reader === 'function');
    this.values = new Float64Array(this.numeric.length * this.capacity);
    this.texts = this.textual.map(() => []);
    this.lines = [];
  }

  private store({ rows, lines }: Records, start: number, end: number): void {
    const { values, numeric, textual, texts, capacity } = this;
    for (let j = 0; j < numeric.length; j++) {
      const { position, reader } = numeric[j];
      // A slower read may learn more of the column, but never anything that makes these wrong.
      const { plain, markCode } = reader;
      for (let row = start, to = j * capacity + this.lines.length; row < end; row++, to++) {
        const cell = rows[row][position];
        if (!(plain && storeDecimal(cell, markCode, values, to))) values[to] = readOther(reader, cell);
      }
    }
    for (let row = start; row < end; row++) {
      for (let j = 0; j < textual.length; j++) texts[j].push(textual[j].reader(rows[row][textual[j].position]));
      this.lines.push(lines[row]);
    }
  }
}
