// A pass's x, y and weights on the device, cut into blocks that each lie within one segment of every store.
import type { Job } from '../../job/job.js';
import type { Dataset } from '../../rows/dataset.js';
import { type Layout, layoutOf, ownLayout } from '../../rows/layout.js';
import type { Table } from '../../rows/table.js';
import type { CallRows } from './call-rows.js';
import { formatOf, type ShaderColumn } from './columns.js';
import type { GpuSession } from './session.js';
import type { Store } from './store.js';

const ROLES = ['x', 'y', 'weights'] as const;
type Role = (typeof ROLES)[number];

export type Layouts = Partial<Record<Role, Layout>>;

export interface Span {
  readonly index: number;
  /** Its first row, among those of the pass. */
  readonly first: number;
  readonly rows: number;
  readonly last: boolean;
}

/** With what the shaders that include lib/cells.wgsl need in order to find its rows. */
export interface InputBlock extends Span {
  readonly parameters: Record<'rows' | 'ordered' | 'firstX' | 'firstY' | 'firstWeight', number>;
  readonly storage: Record<Role | 'order', GPUBuffer>;
}

function isAscending(order: ArrayLike<number>): boolean {
  for (let at = 1; at < order.length; at++) if (order[at] < order[at - 1]) return false;
  return true;
}

/** Rows that are picked from others are read in place, if they come in order and those stay. Else the host picks them. */
export function layoutsOf(session: GpuSession, call: CallRows, data: Dataset): Layouts {
  const roles = ROLES.filter((role) => data[role]?.cols);
  const given = roles.map((role) => layoutOf(data[role] as Table));
  const order = given[0]?.order;
  const inPlace =
    order && given.every((layout) => layout.order === order && call.canKeep(session, layout)) && isAscending(order);
  const chosen = given.map((layout, at) => (layout.order && !inPlace ? ownLayout(data[roles[at]] as Table) : layout));
  return Object.fromEntries(roles.map((role, at) => [role, chosen[at]]));
}

interface Stored {
  readonly layout: Layout;
  readonly store: Store;
}

function segmentOf({ layout: { firstRow, order }, store }: Stored, row: number): number {
  return Math.floor((firstRow + (order ? order[row] : row)) / store.segmentRows);
}

/** The first row up to `end` that lies in a later segment than row `first`. */
function endOfSegment(stored: Stored, first: number, end: number): number {
  const segment = segmentOf(stored, first);
  for (let inside = first; end - inside > 1; ) {
    const middle = Math.floor((inside + end) / 2);
    if (segmentOf(stored, middle) === segment) inside = middle;
    else end = middle;
  }
  return end;
}

export class DeviceInputs {
  readonly spans: Span[] = [];
  /** The most rows in a block. */
  readonly blockRows: number;
  private readonly order?: ArrayLike<number>;
  /** Without an order, this is bound wherever a shader declares a buffer that it will not read. */
  readonly orderBuffer: GPUBuffer;

  private constructor(
    private readonly session: GpuSession,
    private readonly stored: Partial<Record<Role, Stored>>,
    private readonly rows: number,
    mostRows: number,
  ) {
    const all = Object.values(stored);
    for (let first = 0, end = 0; first < rows; first = end) {
      end = all.reduce((least, each) => endOfSegment(each, first, least), rows);
      end = first + Math.ceil((end - first) / Math.ceil((end - first) / mostRows));
      this.spans.push({ index: this.spans.length, first, rows: end - first, last: end === rows });
    }
    this.blockRows = this.spans.reduce((most, span) => Math.max(most, span.rows), 0);
    this.order = all[0]?.layout.order;
    this.orderBuffer = session.buffer(this.order ? this.blockRows * 4 : 0);
  }

  static async open(session: GpuSession, call: CallRows, layouts: Layouts, rows: number, mostRows: number) {
    const stored: Partial<Record<Role, Stored>> = {};
    for (const [role, layout] of Object.entries(layouts))
      stored[role as Role] = { layout, store: await call.storeFor(session, layout) };
    return new DeviceInputs(session, stored, rows, Math.max(1, Math.floor(mostRows)));
  }

  columnsOf(role: Role): ShaderColumn[] {
    const { layout, store } = this.stored[role] ?? {};
    if (!layout || !store) return [];
    return layout.places.map((place) => {
      const { kind, bytes } = formatOf(place.section.like);
      const { offset, stride } = store.addressOf(place);
      return { kind, bytes, offset, stride, level: place.level };
    });
  }

  /** Sends whatever each block lacks. The caller records its work on one, which runs while the next is sent. */
  async *blocks(job: Job): AsyncGenerator<InputBlock> {
    const { session, order, orderBuffer } = this;
    for (const span of this.spans) {
      const { first, rows } = span;
      const [x, firstX] = await this.find('x', first, job);
      const [y, firstY] = await this.find('y', first, job);
      const [weights, firstWeight] = await this.find('weights', first, job);
      if (order) {
        const picked = new Uint32Array(
          Array.isArray(order)
            ? order.slice(first, first + rows)
            : (order as Uint32Array).subarray(first, first + rows),
        );
        session.send(orderBuffer, picked);
      }
      const parameters = { rows, ordered: order ? 1 : 0, firstX, firstY, firstWeight };
      yield { ...span, parameters, storage: { x, y, weights, order: orderBuffer } };
      await session.advance();
      job.reportRows(first + rows, this.rows);
      if (job.due) await job.pause();
    }
  }

  /** The buffer that holds a row, and what the shaders add to find it there. That may wrap round, as their sum does. */
  private async find(role: Role, row: number, job: Job): Promise<[GPUBuffer, number]> {
    const stored = this.stored[role];
    if (!stored) return [this.orderBuffer, 0];
    const { layout, store } = stored;
    const segment = segmentOf(stored, row);
    const first = layout.firstRow + (layout.order ? 0 : row) - segment * store.segmentRows;
    return [await store.segment(this.session, segment, job), first];
  }
}
