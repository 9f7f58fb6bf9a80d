// Rows and designs in the form that crosses to a worker.

import { roundUp } from '../../../base/numbers.js';
import { inStretches, type Steps } from '../../../base/steps.js';
import type { Evaluation } from '../../../basis/program.js';
import type { Dataset } from '../../../rows/dataset.js';
import { fitsFloat32 } from '../../../rows/layout.js';
import type { NumericArray } from '../../../rows/matrix.js';
import type { Table } from '../../../rows/table.js';
import type { Design } from '../../design.js';
import { type Chunk, TABLES } from './messages.js';

interface ArrayType {
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBuffer, byteOffset: number, length: number): NumericArray;
}

/** Copies of this size overwrite cache lines that another core holds without fetching them first. Longer ones fetch. */
const PIECE_VALUES = 8192;
let gathered = new Float64Array(0);

/** A basis that binds itself is evaluated by functions, which cannot be sent. */
export function canCross({ bind, sections = [] }: Evaluation): boolean {
  return !bind && sections.every(({ evaluation }) => !evaluation || canCross(evaluation));
}

function plainEvaluation({ count, kernel, parameters, table, sections, products }: Evaluation): Evaluation {
  const plain = sections?.map(({ inputs, evaluation }) => ({
    inputs,
    evaluation: evaluation && plainEvaluation(evaluation),
  }));
  return { count, kernel, parameters, table, sections: plain, products };
}

/** Its `data` is empty, and shows the type that chunks will have. */
function outlineOfTable(table: Table): Table {
  return { rows: table.rows, cols: table.cols, data: new (typeOf(table))(new ArrayBuffer(0), 0, 0) } as Table;
}

/** All that a worker needs of a design, which leaves out its rows. */
export function outlineOf({ data, program, features, targets, width, shift, anchor, link }: Design): Design {
  const { rows, weightScale, zeroWeights, missing } = data;
  const [x, y, weights] = TABLES.map((name) => data[name] && outlineOfTable(data[name]));
  const shape = { rows, weightScale, zeroWeights, missing, x: x as Table, y, weights };
  return {
    data: shape,
    program: program && plainEvaluation(program),
    features,
    targets,
    width,
    shift,
    anchor,
    link,
  } as Design;
}

/** A page that is not isolated may have shared memory, but may not send it. */
function isShared({ data }: Table): boolean {
  return data?.buffer[Symbol.toStringTag] === 'SharedArrayBuffer' && globalThis.crossOriginIsolated !== false;
}

function typeOf(table: Table): ArrayType {
  // By name, since a subclass such as Node's Buffer may take other arguments.
  const name = table.data?.[Symbol.toStringTag] ?? (fitsFloat32(table) ? 'Float32Array' : 'Float64Array');
  return (globalThis as unknown as Record<string, ArrayType>)[name];
}

/** Copies rows in their own type, into `spare` if that is large enough. Rows in shared memory need no copy. */
export function* chunkOf(
  data: Dataset,
  start: number,
  end: number,
  outputs: number,
  spare?: ArrayBuffer,
): Steps<Chunk> {
  const rows = end - start;
  const bytesOf = (table?: Table) =>
    table && !isShared(table) ? roundUp(rows * table.cols * typeOf(table).BYTES_PER_ELEMENT, 8) : 0;
  const needed = rows * outputs * 8 + bytesOf(data.x) + bytesOf(data.y) + bytesOf(data.weights);
  const buffer = spare && spare.byteLength >= needed ? spare : new ArrayBuffer(needed);
  const tables: Chunk['tables'] = {};
  const output = new Float64Array(buffer, 0, rows * outputs);
  let offset = output.byteLength;
  for (const name of TABLES) {
    const table = data[name];
    if (!table) continue;
    const own = table.data?.subarray(start * table.cols, end * table.cols) as Float64Array | undefined;
    if (isShared(table)) {
      tables[name] = own;
      continue;
    }
    const copy = new (typeOf(table))(buffer, offset, rows * table.cols) as Float64Array;
    const { cols } = table;
    const pieceRows = Math.ceil(PIECE_VALUES / cols);
    // Rows that must be gathered are put together apart, since each write of one value would fetch its line.
    if (!own && gathered.length < pieceRows * cols) gathered = new Float64Array(pieceRows * cols);
    const copyPiece = (from: number, to: number) => {
      if (!own) table.copyRows(start + from, to - from, gathered, 0);
      copy.set(own ? own.subarray(from * cols, to * cols) : gathered.subarray(0, (to - from) * cols), from * cols);
    };
    yield* inStretches(rows, copyPiece, pieceRows);
    tables[name] = copy;
    offset += bytesOf(table);
  }
  return { start, end, tables, output, buffer };
}
