// Blocks of Z from rows that are on the GPU already. Only a y or weights that are not get uploaded.
import type { Design } from '../backend/design.js';
import { BasisStage, FIXED48_UNIT, UNIT_SCALE } from '../backend/webgpu/basis-stage.js';
import type { GpuSession } from '../backend/webgpu/session.js';
import { type BlockShape, type BlockSource, scaleFor } from '../backend/webgpu/source.js';
import { finish } from '../base/steps.js';
import type { Dataset } from '../rows/dataset.js';
import type { DeviceColumn } from '../rows/on-device.js';
import { Stager } from '../rows/stager.js';
import type { Table } from '../rows/table.js';
import { withWorkspace } from '../simd/workspace.js';
import { coverage, isInReach } from './coverage.js';
import { farthestFrom, farthestOn, type Recipe, recipeFor } from './recipes.js';
import { recordWriter, type Step } from './records.js';
import { snapshotOfTable } from './snapshot.js';
import { hostSection, Store } from './store.js';

/** What resident-records.wgsl adds to a value, at its largest: by truncating, and through the root of a weight. */
const RECORD_ERROR = 4 * FIXED48_UNIT;
const WEIGHTED_RECORD_ERROR = 32 * FIXED48_UNIT;

type StoredColumn = DeviceColumn & { readonly store: Store };

async function storedColumns(session: GpuSession, table: Table | undefined): Promise<readonly StoredColumn[]> {
  if (!table) return [];
  const stored = table.onDevice as StoredColumn[] | undefined;
  if (stored?.[0].store.device === session.context.device) {
    stored[0].store.holdFor(session);
    return stored;
  }
  const values = finish(snapshotOfTable(table));
  const store = new Store(session.context, table.rows, [hostSection(values, table.cols)]);
  await store.fill(session);
  return store.facts.map((_, index) => ({ store, index, firstRow: 0 }));
}

/** The number that stands for a level. NaN matches nothing. */
function codeOf({ store, index, level }: StoredColumn): number | undefined {
  if (level === undefined) return undefined;
  const codes = store.codes[index];
  return codes ? (codes.get(level) ?? Number.NaN) : Number(level || Number.NaN);
}

/** Where a value is not finite, the host reads its own copy, to name it or to count the rows that are left. */
function countRows(data: Dataset, columns: readonly StoredColumn[]): number {
  if (columns.every(({ store, index }) => store.facts[index].finite)) return data.rows - data.zeroWeights;
  return withWorkspace((space) => new Stager(space, data, 1).read(data.rows, () => {}));
}

/** Undefined if the host has to evaluate the basis, or to bring x within its reach. */
export async function openResidentSource(
  session: GpuSession,
  design: Design,
  shape: BlockShape,
): Promise<BlockSource | undefined> {
  const { data, shift } = design;
  const x = await storedColumns(session, data.x);
  if (design.program && !design.program.fixedPoint()) return undefined;
  const [y, weights] = [await storedColumns(session, data.y), await storedColumns(session, data.weights)];
  const columns = [...x, ...y];
  const { ranges, slots } = coverage(design, x, y);
  if (!slots.every((slot) => isInReach(design, slot, ranges[slot.input]))) return undefined;
  const count = countRows(data, [...columns, ...weights]);
  const stage = await BasisStage.open(session, design, slots, shape);
  for (const slot of slots) {
    if (slot.family) stage.reached(slot, farthestOn(slot, ranges[slot.input]));
    else stage.peak[slot.column] = farthestFrom(shift[slot.column], ranges[slot.input]);
  }
  stage.scale = stage.peak.map(scaleFor);

  const recipes = slots.map((slot, to): Recipe => {
    const { input, column: j } = slot;
    const column = columns[input];
    const axis = slot.family ? slot : { input, origin: shift[j], rate: stage.scale[j] / UNIT_SCALE };
    return { ...recipeFor(axis, ranges[input], codeOf(column)), to, place: column.store.places[column.index] };
  });
  const { recordWidth } = stage;
  const [weight] = weights;
  const root: Recipe = weight
    ? {
        kind: 'root',
        to: recordWidth - 1,
        place: weight.store.places[weight.index],
        exponent: Math.round(Math.log2(data.weightScale)),
      }
    : { kind: 'constant', to: recordWidth - 1, base: 1 };
  const steps: Step[] = [
    { ...(weight ?? x[0]), recipes: [{ kind: 'constant', to: recordWidth - 2, base: 1 }, root] },
    { ...x[0], recipes: recipes.slice(0, slots.length - y.length) },
    ...(y.length > 0 ? [{ ...y[0], recipes: recipes.slice(-y.length) }] : []),
  ];
  const writeRecords = await recordWriter(session, steps, stage.records, recordWidth, shape.blockRows);

  const source = {
    stride: stage.stride,
    scale: stage.scale,
    position: 0,
    counted: count,
    fill(block: GPUBuffer) {
      const rows = Math.min(shape.blockRows, data.rows - source.position);
      if (rows === 0) return 0;
      writeRecords(source.position, rows);
      stage.run(block, rows);
      source.position += rows;
      return rows;
    },
    statistics: () => stage.statistics(count, weight ? WEIGHTED_RECORD_ERROR : RECORD_ERROR),
  };
  return source;
}
