import bytes from '../../../shaders/bytes.wgsl';
import { layoutOf } from '../../rows/layout.js';
import type { Design } from '../design.js';
import type { CallRows } from './call-rows.js';
import { encodeColumns } from './columns.js';
import { threads, VALUE_WORK } from './grid.js';
import { DeviceInputs } from './inputs.js';
import type { GpuSession } from './session.js';
import type { BlockSource } from './source.js';

/** Whether the design's values are bytes, which the exact kernel can sum with no change of scale. */
export function isBytes({ data, program }: Design): boolean {
  return !program && !data.y && !data.weights && data.x.data?.BYTES_PER_ELEMENT === 1;
}

export async function openByteSource(session: GpuSession, call: CallRows, design: Design): Promise<BlockSource> {
  const { data, features, width } = design;
  const stride = Math.ceil(width / 16);
  const mostRows = session.blockBytes / (stride * 16);
  const inputs = await DeviceInputs.open(session, call, { x: layoutOf(data.x) }, data.rows, mostRows);
  const kernel = await session.kernel(bytes);
  const x = inputs.columnsOf('x');
  const [z, columns] = [session.buffer(inputs.blockRows * stride * 16), session.bufferWith(encodeColumns(x))];
  const each = (value: number) => new Float64Array(width).fill(value);
  return {
    stride,
    blockRows: inputs.blockRows,
    shift: each(x[0].kind === 'unsigned' ? 128 : 0).fill(0, features),

    async *blocks(job) {
      for await (const block of inputs.blocks(job)) {
        const parameters = { ...block.parameters, features, stride: stride * 4 };
        const grid = threads(block.rows * stride * 4, VALUE_WORK);
        session.dispatch(kernel, grid, parameters, { ...block.storage, columns, z });
        yield { ...block, z };
      }
    },

    async finish(results, use) {
      await session.readAll([results], use);
      const energy = each(data.rows * 128 ** 2);
      const sizes = { peak: each(128), unit: each(1), energy, squaredEnergies: each(0), integerEnergy: energy };
      return { ...sizes, count: data.rows, valueError: each(0) };
    },
  };
}
