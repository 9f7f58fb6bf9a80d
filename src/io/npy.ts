// NumPy's .npy. npyjs decodes whole files, so it is given the header with one run of the values at a time.
import { parse } from 'npyjs';
import { inputNames } from '../rows/schema.js';
import { concatBytes } from './bytes/queue.js';
import type { OpenFile } from './bytes/source.js';
import { type ChosenColumn, chooseColumns } from './choose.js';
import { checkLimit } from './limits.js';
import { badFile, type Piece, type ReaderOptions, rowsPerPiece, toFloats, toTexts } from './piece.js';

const REAL_TYPE = /'descr'\s*:\s*'[<|>](?:b(1)|[iu]([1248])|f([248]))'/;
/** The codes of < and >. */
const [LITTLE_ENDIAN, BIG_ENDIAN] = [60, 62];
/** Rows that are read together from each column of a file in Fortran order. */
const LEAST_RUN = 2048;

function columnsOf(values: Float64Array, width: number, chosen: readonly ChosenColumn[]): Float64Array[] {
  const rows = values.length / width;
  // One buffer for all: a wide table would otherwise spend its time allocating.
  const all = new Float64Array(rows * chosen.length);
  return chosen.map(({ position }, j) => {
    for (let row = 0, to = j * rows; row < rows; row++) all[to++] = values[row * width + position];
    return all.subarray(j * rows, (j + 1) * rows);
  });
}

export async function* readNpy(file: OpenFile, options: ReaderOptions): AsyncGenerator<Piece> {
  const start = new DataView((await file.queue.peek(12)).buffer);
  const headerLength = start.getUint8(6) > 1 ? 12 + start.getUint32(8, true) : 10 + start.getUint16(8, true);
  checkLimit(file.name, headerLength, 'bytes in a header');
  const header = await file.queue.peek(headerLength);
  const size = Number(REAL_TYPE.exec(new TextDecoder().decode(header))?.slice(1).join(''));
  if (!size) throw badFile(file.name, 'does not hold a plain array of real numbers. Save it as one, or as Parquet.');
  // npyjs reads little-endian values only. A header of real numbers has this sign nowhere but in its type.
  const orderAt = header.indexOf(BIG_ENDIAN, 12);
  if (orderAt >= 0) header[orderAt] = LITTLE_ENDIAN;
  const { shape, fortranOrder } = parse(header.buffer);
  if (shape.length === 0) throw badFile(file.name, 'holds one number, not rows.');
  if (fortranOrder && shape.length > 2) throw badFile(file.name, 'is in Fortran order. Save it with two dimensions.');
  const [rows, width] = [shape[0], shape.slice(1).reduce((product, length) => product * length, 1)];
  const wrongLength = () => badFile(file.name, `does not hold the ${rows} × ${width} values that its header states.`);
  if (!Number.isSafeInteger(rows * width)) throw wrongLength();
  checkLimit(file.name, width, 'columns');

  const { chosen, names, complete } = chooseColumns(file.name, inputNames(undefined, width), options);
  const piece = (columns: Float64Array[]) => ({
    names,
    columns: complete(columns.map((values, j) => (chosen[j].asText ? toTexts(values) : values))),
  });
  const decode = (bytes: Uint8Array, count: number) => {
    if (bytes.length !== count * size) throw wrongLength();
    // Reversing all the bytes reverses each value's, and the order of the values.
    const { data } = parse(concatBytes([header, orderAt >= 0 ? bytes.reverse() : bytes]).buffer);
    const values = data instanceof Float64Array ? data : toFloats(data as Int32Array);
    return orderAt >= 0 ? values.reverse() : values;
  };
  if (rows === 0) yield piece(chosen.map(() => new Float64Array(0)));

  if (fortranOrder) {
    const whole = await file.seekable();
    if (whole.byteLength !== header.length + rows * width * size) throw wrongLength();
    const step = Math.max(rowsPerPiece(chosen.length), LEAST_RUN);
    for (let row = 0; row < rows; row += step) {
      const count = Math.min(step, rows - row);
      const runs = chosen.map(async ({ position }) => {
        const from = header.length + (position * rows + row) * size;
        return decode(new Uint8Array(await whole.slice(from, from + count * size)), count);
      });
      yield piece(await Promise.all(runs));
    }
    return;
  }
  await file.queue.take(header.length);
  for (let row = 0, step = rowsPerPiece(width); row < rows; row += step) {
    const count = Math.min(step, rows - row) * width;
    yield piece(columnsOf(decode(await file.queue.take(count * size), count), width, chosen));
  }
  // np.save can append arrays to an open file, and those rows must not be lost.
  if ((await file.queue.peek(1)).length > 0) throw wrongLength();
}
