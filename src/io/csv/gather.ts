// Records into pieces. Cells become numbers at once, while they are young and in the cache, however long a piece is.
import { GramianError, showValue } from '../../base/errors.js';
import { type ColumnValues, type Piece, rowsPerPiece } from '../piece.js';
import { CellFault, ValueReader } from './cells.js';
import { plainNumber, storeDecimal } from './numbers.js';
import type { Records } from './records.js';

export interface CsvColumn<Reader = ValueReader | ((cell: string) => string | null)> {
  readonly position: number;
  readonly name: string;
  readonly reader: Reader;
}

type ValueColumn = CsvColumn<ValueReader>;

/** Columns that lie a power of two apart would evict each other from the cache. */
const PADDING_ROWS = 8;
/** Few enough that their cells stay in the cache while each column is visited in turn. */
const BLOCK_ROWS = 32;
const MOST_VALUES = 1 << 22;

/** Keeps the list of lines only if they have gaps. */
function lineFinder(lines: readonly number[]): (row: number) => number {
  const first = lines[0];
  const gaps = lines.at(-1) === first + lines.length - 1 ? undefined : Uint32Array.from(lines, (line) => line - first);
  return (row) => first + (gaps?.[row] ?? row);
}

export class Gatherer {
  private readonly names: string[];
  private readonly numeric: ValueColumn[];
  private readonly textual: CsvColumn<(cell: string) => string | null>[];
  private readonly capacity: number;
  /** One numeric column after another, each with room for `capacity` rows. */
  private values = new Float64Array(0);
  private texts: (string | null)[][] = [];
  private lines: number[] = [];

  constructor(
    private readonly file: string,
    private readonly columns: readonly CsvColumn[],
  ) {
    this.names = columns.map(({ name }) => name);
    this.numeric = columns.filter((column): column is ValueColumn => column.reader instanceof ValueReader);
    this.textual = columns.filter((column): column is Gatherer['textual'][0] => typeof column.reader === 'function');
    const width = columns.length;
    this.capacity = Math.min(rowsPerPiece(width), Math.floor(MOST_VALUES / width)) + PADDING_ROWS;
    this.begin();
  }

  /** Yields each piece that the records fill. */
  *add(records: Records): Generator<Piece> {
    for (let start = 0, to = records.rows.length; start < to; ) {
      const end = Math.min(to, start + BLOCK_ROWS, start + this.capacity - this.lines.length);
      this.store(records, start, end);
      start = end;
      if (this.lines.length < this.capacity) continue;
      yield this.piece();
      this.begin();
    }
  }

  /** The rows since the last full piece. */
  piece(): Piece {
    const { values, texts, lines, capacity, names } = this;
    let [start, text] = [-capacity, 0];
    const columns = this.columns.map(({ reader }): ColumnValues => {
      if (typeof reader === 'function') return texts[text++];
      start += capacity;
      return values.subarray(start, start + lines.length);
    });
    return { names, columns, lineOf: lineFinder(lines) };
  }

  private begin(): void {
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
        if (!(plain && storeDecimal(cell, markCode, values, to)))
          values[to] = this.readOther(lines[row], numeric[j], cell);
      }
    }
    for (let row = start; row < end; row++) {
      for (let j = 0; j < textual.length; j++) texts[j].push(textual[j].reader(rows[row][textual[j].position]));
      this.lines.push(lines[row]);
    }
  }

  private readOther(line: number, { name, reader }: ValueColumn, cell: string): number {
    const plain = reader.plain ? plainNumber(cell, reader.mark) : Number.NaN;
    if (!Number.isNaN(plain)) return plain;
    try {
      return reader.read(cell);
    } catch (error) {
      if (!(error instanceof CellFault)) throw error;
      const place = `Line ${line} of ${this.file}, column ${showValue(name)}, is ${showValue(cell)}`;
      throw new GramianError(error.code, `${place}, ${error.fault}`, { option: error.option });
    }
  }
}
