import { type Dense, type Floats, zeros } from '../../linalg/dense.ts';
import { type Engine, PADDING, roundUp } from '../engines/engine.ts';
import { type Design, estimateMeans } from './design.ts';

export interface Moments {
  mean: Float64Array;
  /** Centred sums of products. */
  scatter: Dense;
}

interface Rows {
  design: Design;
  y?: Float64Array;
  weights?: Float64Array;
}

/** Writes rows from `start` on as √weight·[Φ − shift, y − shift, 1], and zeros once they run out. */
function fillBlock({ design, y, weights }: Rows, shift: Float64Array, start: number, block: Floats, width: number) {
  const ones = shift.length;
  const count = Math.min(block.length / width, design.rows - start);
  for (let i = start, at = 0; i < start + count; i++, at += width) {
    design.write(i, shift, block, at);
    if (y) block[at + ones - 1] = y[i] - shift[ones - 1];
    block[at + ones] = 1;
    if (weights) {
      const root = Math.sqrt(weights[i]);
      for (let j = 0; j <= ones; j++) block[at + j] *= root;
    }
  }
  block.fill(0, count * width);
}

/** The column of ones holds the sums that remove what the shift left of each mean. */
function centre({ data: gram, cols: width }: Dense, shift: Float64Array): Moments {
  const size = shift.length;
  const total = gram[size * width + size];
  const offsets = shift.map((_, i) => gram[i * width + size] / total);
  const scatter = zeros(size, size);
  for (let i = 0; i < size; i++) {
    for (let j = i; j < size; j++) {
      const value = gram[i * width + j] - total * offsets[i] * offsets[j];
      scatter.data[i * size + j] = value;
      scatter.data[j * size + i] = value;
    }
  }
  return { mean: shift.map((value, i) => value + offsets[i]), scatter };
}

/** Moments of [Φ | y]: each block's Gram comes from the engine, and they are summed in float64. */
export async function blockMoments(engine: Engine, rows: Rows): Promise<Moments> {
  const { design, y } = rows;
  const shift = new Float64Array(design.size + (y ? 1 : 0));
  shift.set(estimateMeans(design));
  if (y) shift[design.size] = y[0];
  const width = roundUp(shift.length + 1, PADDING);
  const blockRows = engine.blockRows(design.rows, width);
  const block = engine.block(blockRows, width);
  const gram = zeros(width, width);
  let inFlight: Promise<void> | undefined;
  for (let start = 0; start < design.rows; start += blockRows) {
    // Filling before waiting lets a GPU work on one block while the next is made.
    fillBlock(rows, shift, start, block.data, width);
    if (inFlight) await inFlight;
    inFlight = block.addGramTo(gram.data) ?? undefined;
  }
  await inFlight;
  block.dispose?.();
  return centre(gram, shift);
}
