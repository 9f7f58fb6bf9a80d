// The geometry of shaders/lib/gram-tiles.wgsl.
import type { Grid } from './grid.js';

/** The cost of staging a quad, in multiply-adds. */
const STAGING_COST = 24;

export const SIDES = [8, 4, 2];

/** What a card may prefer otherwise. The kernel benchmark times the alternatives. */
export interface GramTuning {
  /** The choices for `GramTiling.side`. */
  readonly sides?: readonly number[];
  /** Workgroups that a dispatch should have, if shorter runs can provide them. */
  readonly groups: number;
}

/** Several workgroups for each of a large card's hundred or more cores. */
export const USUAL_TUNING: GramTuning = { groups: 1024 };

export interface GramTiling {
  readonly octets: number;
  /** Threads' tiles in the lower triangle. */
  readonly tiles: number;
  /** Threads along the edge of a workgroup's tile. */
  readonly side: number;
}

const triangle = (size: number) => (size * (size + 1)) / 2;

/** Large workgroup tiles stage less for each multiply-add, and small ones waste less past the edge and diagonal. */
export function gramTiling(columns: number, sides: readonly number[] = SIDES): GramTiling {
  const octets = Math.ceil(columns / 8);
  const cost = (side: number) => triangle(Math.ceil(octets / side)) * (side * side * 64 + 4 * side * STAGING_COST);
  const side = sides.reduce((best, next) => (cost(next) < cost(best) ? next : best));
  return { octets, tiles: triangle(octets), side };
}

/** Workgroups along the triangle's edge, and groups of runs. */
function extentOf({ octets, side }: GramTiling, rows: number, runRows: number): [edge: number, layers: number] {
  return [Math.ceil(octets / side), Math.ceil(rows / runRows / (64 / side ** 2))];
}

/** `rowWork` counts a thread's instructions for a row. The workgroups above the diagonal end at once. */
export function gramGrid(tiling: GramTiling, rows: number, runRows: number, rowWork: number): Grid {
  const [edge, layers] = extentOf(tiling, rows, runRows);
  return { groups: edge * edge * layers, work: (tiling.tiles * rows * rowWork) / (edge * edge * layers) };
}

/** The longest run, from `longest` down to `shortest`, that still gives the GPU `wantedGroups` workgroups. */
export function runLength(
  tiling: GramTiling,
  rows: number,
  [shortest, longest]: [number, number],
  wantedGroups: number,
): number {
  let runRows = longest;
  for (; runRows > shortest; runRows /= 2) {
    const [edge, layers] = extentOf(tiling, rows, runRows);
    if (triangle(edge) * layers >= wantedGroups) break;
  }
  return runRows;
}
