// Runs shaders/resident-records.wgsl over the segments that hold a block's rows.
import residentRecords from '../../shaders/resident-records.wgsl';
import { type GpuSession, linearGroups } from '../backend/webgpu/session.js';
import { encodeRecipes, type Recipe } from './recipes.js';
import type { Store } from './store.js';

/** Recipes for one store's columns. Row i is the stored row `firstRow + i`, or `firstRow + order[i]`. */
export interface Step {
  readonly store: Store;
  readonly firstRow: number;
  readonly order?: ArrayLike<number>;
  readonly recipes: readonly Recipe[];
}

/** Uploads some entries of an order, and returns the least and the greatest. */
function sendOrder(session: GpuSession, order: ArrayLike<number>, start: number, rows: number, to: GPUBuffer) {
  const picked = new Uint32Array(rows);
  let [least, greatest] = [order[start], order[start]];
  for (let i = 0; i < rows; i++) {
    picked[i] = order[start + i];
    least = Math.min(least, picked[i]);
    greatest = Math.max(greatest, picked[i]);
  }
  session.write(to, 0, picked);
  return [least, greatest];
}

/** Returns a function that records the dispatches which write `rows` records, from row `start` on. */
export async function recordWriter(
  session: GpuSession,
  steps: readonly Step[],
  records: GPUBuffer,
  recordWidth: number,
  blockRows: number,
): Promise<(start: number, rows: number) => void> {
  const kernel = await session.kernel(residentRecords);
  const encoded = encodeRecipes(steps.flatMap(({ recipes }) => recipes));
  const recipes = session.buffer(encoded.byteLength);
  session.scoped(() => session.write(recipes, 0, encoded));
  // The x, y and weights of a subset have one order. Those that were uploaded for this pass have none.
  const shared = steps.find((step) => step.order)?.order;
  const order = session.buffer(shared ? blockRows * 4 : 0);

  return (start, rows) => {
    const inTurn = [start, start + rows - 1];
    const picked = shared ? sendOrder(session, shared, start, rows, order) : inTurn;
    let firstRecipe = 0;
    for (const step of steps) {
      const [columns, ordered] = [step.recipes.length, step.order ? 1 : 0];
      const [least, greatest] = ordered ? picked : inTurn;
      const common = { rows, columns, firstRecipe, recordWidth, ordered, storedRows: step.store.segmentRows };
      for (const { buffer: stored, first, done } of step.store.spans(step.firstRow + least, greatest + 1 - least)) {
        // This may be negative, and wraps round as the shader's sum does.
        const firstStored = first - done - ordered * least;
        const storage = { stored, recipes, records, order };
        session.dispatch(kernel, linearGroups(rows * columns), { ...common, firstStored }, storage);
      }
      firstRecipe += columns;
    }
  };
}
