// The pages of one column of one row group, decoded by hyparquet as they are needed.
import crc32 from 'crc-32';
import type { DecodedArray } from 'hyparquet';
import { parquetHeader, readPage } from 'hyparquet/src/column.js';
import { convert } from 'hyparquet/src/convert.js';
import { decompressPage } from 'hyparquet/src/datapage.js';
import { readRleBitPackedHybrid } from 'hyparquet/src/encoding.js';
import { checkLimit } from './limits.js';
import { type ColumnValues, toFloats, toTexts } from './piece.js';

export type Decoder = Parameters<typeof readPage>[2];
type Header = ReturnType<typeof parquetHeader>;

const MISSING = -1;

export const readerOf = (bytes: Uint8Array) => ({
  view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length),
  offset: 0,
});

/** The next page's header and its bytes as stored, once they are checked. */
export function nextHeader(file: string, reader: ReturnType<typeof readerOf>, { pathInSchema: [name] }: Decoder) {
  if (reader.offset >= reader.view.byteLength) throw new Error(`column ${name} ends early`);
  const header = parquetHeader(reader);
  const stored = new Uint8Array(reader.view.buffer, reader.offset, header.compressed_page_size);
  if (header.crc !== undefined && header.crc !== crc32.buf(stored))
    throw new Error(`a page of column ${name} fails its checksum`);
  const { num_values: length = 0 } =
    header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header ?? {};
  checkLimit(file, length, 'values in a page');
  checkLimit(file, header.uncompressed_page_size, 'bytes in a compressed block');
  return { header, stored };
}

/** Reads one column's values in order, one row group's chunk after another. */
export class ColumnPages {
  private reader = readerOf(new Uint8Array(0));
  private decoder!: Decoder;
  dictionary?: ColumnValues;
  /** The current page's values, or undefined if `positions` has their places in the dictionary. */
  private cells?: DecodedArray;
  private positions = new Int32Array(0);
  private levels = new Uint8Array(0);
  private length = 0;
  private at = 0;

  constructor(
    private readonly file: string,
    private readonly text: boolean,
  ) {}

  open(chunk: ArrayBuffer, decoder: Decoder): void {
    [this.reader, this.decoder, this.dictionary] = [readerOf(new Uint8Array(chunk)), decoder, undefined];
    this.at = this.length = 0;
  }

  take(count: number): ColumnValues {
    const values = this.text ? new Array(count) : new Float64Array(count);
    for (let row = 0; row < count; ) {
      while (this.at === this.length) this.turnPage();
      const length = Math.min(count - row, this.length - this.at);
      if (values instanceof Float64Array) this.copyNumbers(values.subarray(row, row + length));
      else this.copyTexts(values, row, length);
      row += length;
      this.at += length;
    }
    return values;
  }

  private copyNumbers(into: Float64Array): void {
    const { cells, positions, at } = this;
    const dictionary = this.dictionary as Float64Array;
    if (cells) toFloats(cells, at, into);
    else {
      for (let row = 0; row < into.length; row++) {
        into[row] = positions[at + row] === MISSING ? Number.NaN : dictionary[positions[at + row]];
      }
    }
  }

  private copyTexts(into: unknown[], start: number, count: number): void {
    const { cells, positions, dictionary = [], at } = this;
    for (let row = 0; row < count; row++) {
      into[start + row] = cells
        ? cells[at + row]
        : positions[at + row] === MISSING
          ? null
          : dictionary[positions[at + row]];
    }
  }

  private turnPage(): void {
    const { reader, decoder, text } = this;
    const { header, stored } = nextHeader(this.file, reader, decoder);
    const { encoding, num_values: length = 0 } = header.data_page_header ?? header.data_page_header_v2 ?? {};
    [this.at, this.length, this.cells] = [0, length, undefined];
    if (encoding?.endsWith('_DICTIONARY')) {
      this.readPositions(header, stored);
      reader.offset += header.compressed_page_size;
      return;
    }
    const { data = [] } = readPage(reader, header, decoder, undefined, 0);
    if (header.type === 'DICTIONARY_PAGE') this.dictionary = (text ? toTexts : toFloats)(convert(data, decoder));
    else if (data.length !== length) throw new Error(`a page of column ${decoder.element.name} has lost values`);
    else this.cells = text ? toTexts(data) : data;
  }

  /** Most pages are of this kind. `readPage` would make two plain arrays of each, which doubles the memory taken. */
  private readPositions(
    { data_page_header_v2: second, uncompressed_page_size: size }: Header,
    bytes: Uint8Array,
  ): void {
    const { codec, compressors, element } = this.decoder;
    const { length } = this;
    if (this.positions.length < length)
      [this.positions, this.levels] = [new Int32Array(length), new Uint8Array(length)];
    // The second version of a page keeps the levels, which mark the values that are present, out of the compression.
    const levelBytes = second?.definition_levels_byte_length;
    const body = bytes.subarray(levelBytes);
    const packed = second?.is_compressed !== false && body.length > 0;
    const reader = readerOf(packed ? decompressPage(body, size - (levelBytes ?? 0), codec, compressors) : body);
    const levels = this.levels.subarray(0, length);
    let present = length;
    if (element.repetition_type === 'OPTIONAL') {
      readRleBitPackedHybrid(second ? readerOf(bytes) : reader, 1, levels, levelBytes);
      if (levels.includes(0)) present = levels.reduce((sum, level) => sum + level, 0);
    }

    const { positions } = this;
    const width = present && reader.view.getUint8(reader.offset++);
    if (width === 0) positions.fill(0, 0, present);
    else readRleBitPackedHybrid(reader, width, positions.subarray(0, present), 0);
    for (let index = 0, entries = this.dictionary?.length ?? 0; index < present; index++) {
      if (positions[index] >>> 0 >= entries) throw new Error(`column ${element.name} refers past its dictionary`);
    }
    for (let row = length - 1; row >= present; row--) positions[row] = levels[row] ? positions[--present] : MISSING;
  }
}
