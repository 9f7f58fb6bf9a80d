import columnRange from '../../shaders/column-range.wgsl';
import { encodeColumns, formatOf } from '../backend/webgpu/columns.js';
import { runs } from '../backend/webgpu/grid.js';
import type { GpuSession } from '../backend/webgpu/session.js';
import type { Store } from '../backend/webgpu/store.js';
import { placesIn } from '../rows/layout.js';
import type { ColumnFacts } from '../rows/on-device.js';

const WORDS_A_COLUMN = 5;

/** Undoes the shader's order-keeping keys. */
function fromKey(low: number, high: number): number {
  const words = high >>> 31 ? [low, high & 0x7fffffff] : [~low, ~high];
  return new Float64Array(Uint32Array.from(words).buffer)[0];
}

/** The facts of every column of a full store, which the device finds. `segments` are its buffers. */
export async function measureColumns(session: GpuSession, store: Store, segments: GPUBuffer[]): Promise<ColumnFacts[]> {
  const places = store.sections.flatMap(placesIn);
  const width = places.length;
  const kernel = await session.kernel(columnRange);
  const columns = session.bufferWith(
    encodeColumns(places.map((place) => ({ ...formatOf(place.section.like), ...store.addressOf(place) }))),
  );
  const bounds = session.zeros(width * WORDS_A_COLUMN * 4);
  for (const half of [1, 0]) {
    for (const [segment, x] of segments.entries()) {
      const rows = store.rowsIn(segment);
      const parameters = { rows, width, firstX: 0, ordered: 0, half };
      session.dispatch(kernel, runs(rows, width), parameters, { x, columns, order: columns, bounds });
    }
  }
  const facts: ColumnFacts[] = [];
  await session.readAll([bounds], (data) => {
    for (let j = 0; j < width; j++) {
      const words = new Uint32Array(data, j * WORDS_A_COLUMN * 4, WORDS_A_COLUMN);
      facts.push({ range: [fromKey(~words[0], ~words[1]), fromKey(words[2], words[3])], finite: words[4] === 0 });
    }
  });
  return facts;
}
