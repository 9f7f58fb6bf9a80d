import type { BasisProgram } from '../../basis/program.js';
import type { Dataset } from '../../rows/dataset.js';
import type { Layout, Section } from '../../rows/layout.js';
import type { GpuSession } from './session.js';
import { bytesIn, KEPT_BYTES, Store } from './store.js';

/** The device works on one segment while the host sends the next. */
const SEGMENT_BYTES = 32 << 20;
/** Enough for the x, y and weights of a call beside those of another pass. A stream's old chunks fall out. */
const KEPT_STORES = 8;

export function sectionsOf({ places }: Layout): Section[] {
  return [...new Set(places.map(({ section }) => section))];
}

/** The rows that one call has sent to the device, so that no later pass sends them again. */
export class CallRows {
  /** For rows on which the host has to evaluate a basis: the section that holds its values. */
  readonly evaluated = new WeakMap<Dataset, { program?: BasisProgram; section: Section }>();
  /** The last used comes last. */
  private stores: Store[] = [];
  private keepers = 0;

  /** The rows are freed once no such work is under way. */
  async keptFor<Result>(work: () => Promise<Result>): Promise<Result> {
    this.keepers++;
    try {
      return await work();
    } finally {
      if (--this.keepers === 0) for (const store of this.stores.splice(0)) store.dispose();
    }
  }

  /** The store of a layout's sections, which lasts at least as long as the session. */
  async storeFor(session: GpuSession, layout: Layout): Promise<Store> {
    if (layout.resident?.device === session.context.device) {
      const resident = layout.resident as Store;
      resident.holdFor(session);
      return resident;
    }
    const sections = sectionsOf(layout);
    const known = this.stores.find((store) => sections.every((section) => store.has(section)));
    const store = known ?? new Store(session.context, sections, SEGMENT_BYTES);
    this.stores = this.stores.filter((other) => other !== store);
    if (!known) {
      if (this.stores.length === KEPT_STORES) this.stores.shift()?.dispose();
      await store.allocate(session, this.room);
    }
    this.stores.push(store);
    store.holdFor(session);
    return store;
  }

  /** Whether a layout's rows are on the device, or can be kept there. */
  canKeep(session: GpuSession, layout: Layout): boolean {
    if (layout.resident?.device === session.context.device) return true;
    const known = this.stores.find((store) => store.has(layout.places[0].section));
    return known ? known.whole : bytesIn(sectionsOf(layout)) <= this.room;
  }

  private get room(): number {
    return this.stores.reduce((left, { bytes }) => left - bytes, KEPT_BYTES);
  }
}
