// Blocks of Z from rows that are on the GPU already. Only a y or weights that are not get uploaded.
import type { Design } from '../backend/design.js';
import { BasisStage, FIXED48_UNIT, recordBytes, UNIT_SCALE } from '../backend/webgpu/basis-stage.js';
import type { GpuSession } from '../backend/webgpu/session.js';
import { type BlockShape, type BlockSource, scaleFor } from '../backend/webgpu/source.js';
import type { Dataset } from '../input/dataset.js';
import type { DeviceColumn } from '../input/on-device.js';
import { Stager } from '../input/stager.js';
import type { Table } from '../input/table.js';
import { withWorkspace } from '../simd/workspace.js';
import { finish } from '../steps.js';
import { coverage } from './coverage.js';
import { EnergyMeter } from './energy.js';
import { affineRecipe, farthestFrom, type Recipe } from './recipes.js';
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

/** Undefined if the host has to evaluate the basis. */
export async function openResidentSource(
  session: GpuSession,
  design: Design,
  shape: BlockShape,
): Promise<BlockSource | undefined> {
  const { data, shift, width } = design;
  const x = await storedColumns(session, data.x);
  if (design.program && !design.program.fixedPoint()) return undefined;
  const [y, weights] = [await storedColumns(session, data.y), await storedColumns(session, data.weights)];
  const { program, ranges } = coverage(design, x, y);
  const count = countRows(data, [...x, ...y, ...weights]);
  const stage = await BasisStage.open(session, design, program, shape);
  const meter = shape.words === 1 ? await EnergyMeter.open(session, width) : undefined;

  const recipeFor = (column: StoredColumn, to: number): Recipe => {
    const [place, range] = [column.store.places[column.index], ranges[to]];
    if (program && to < x.length) {
      stage.reached(farthestFrom(program.origin[to], range) * program.rate);
      return affineRecipe(to, place, range, program.origin[to], program.rate, codeOf(column));
    }
    const j = to - x.length + design.features;
    stage.peak[j] = farthestFrom(shift[j], range);
    stage.scale[j] = scaleFor(stage.peak[j]);
    return affineRecipe(to, place, range, shift[j], stage.scale[j] / UNIT_SCALE, codeOf(column));
  };
  const recordWidth = recordBytes(design) / 8;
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
    { ...x[0], recipes: x.map(recipeFor) },
    ...(y.length > 0 ? [{ ...y[0], recipes: y.map((column, target) => recipeFor(column, x.length + target)) }] : []),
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
      meter?.add(block, rows, stage.stride * 4);
      source.position += rows;
      return rows;
    },
    statistics: async () => ({
      ...stage.statistics(count, weight ? WEIGHTED_RECORD_ERROR : RECORD_ERROR),
      ...(await meter?.read()),
    }),
  };
  return source;
}
