// A Parquet column of lists of numbers. hyparquet would make a plain array of each; here it is a view of its page.
import { readPage } from 'hyparquet/src/column.js';
import { convert } from 'hyparquet/src/convert.js';
import { getMaxDefinitionLevel } from 'hyparquet/src/schema.js';
import { type Decoder, nextHeader, readerOf } from './parquet-pages.js';
import { toVector, type Vector } from './piece.js';

export class ListPages {
  private reader = readerOf(new Uint8Array(0));
  private decoder!: Decoder;
  private dictionary?: Vector;
  /** Decoded and not yet taken. The last may go on in the next page. */
  private rows: (Vector | null)[] = [];

  constructor(private readonly file: string) {}

  open(chunk: ArrayBuffer, decoder: Decoder): void {
    if (this.rows.length > 0) throw new Error('a row group is damaged');
    [this.reader, this.decoder, this.dictionary] = [readerOf(new Uint8Array(chunk)), decoder, undefined];
  }

  take(count: number): (Vector | null)[] {
    const { reader } = this;
    while (this.rows.length < count || (this.rows.length === count && reader.offset < reader.view.byteLength))
      this.turnPage();
    return this.rows.splice(0, count);
  }

  private turnPage(): void {
    const { reader, decoder, rows } = this;
    const { header } = nextHeader(this.file, reader, decoder);
    const {
      data = [],
      definitionLevels = [],
      repetitionLevels = new Uint8Array(0),
    } = readPage(reader, header, decoder, this.dictionary, 0);
    if (header.type === 'DICTIONARY_PAGE') {
      this.dictionary = toVector(convert(data, decoder));
      return;
    }
    // A list that is null or empty has one entry too, with a lower level than a null in a list.
    const present = getMaxDefinitionLevel(decoder.schemaPath);
    const inList = present - Number(decoder.element.repetition_type === 'OPTIONAL');
    let values = toVector(data);
    if (values.length < definitionLevels.length) {
      const [packed, spread] = [values, new Float64Array(definitionLevels.length)];
      for (let at = 0, next = 0; at < spread.length; at++)
        spread[at] = definitionLevels[at] === present ? packed[next++] : Number.NaN;
      values = spread;
    }
    for (let start = 0, end = 0; start < repetitionLevels.length; start = end) {
      end = repetitionLevels.indexOf(0, start + 1);
      if (end < 0) end = repetitionLevels.length;
      const part = values.subarray(start, end);
      if (repetitionLevels[start] !== 0) rows.push(Float64Array.from([...(rows.pop() ?? []), ...part]));
      else rows.push(definitionLevels[start] >= inList ? part : null);
    }
  }
}
