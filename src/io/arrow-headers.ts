// Arrow's headers. flechette trusts each count in them, and a damaged one would keep it busy for minutes.

export const [SCHEMA, DICTIONARY] = [1, 2];
const [DECIMAL, UNION] = [7, 14];
/** No float64 has more decimals. */
const LARGEST_SCALE = 400;

const damaged = () => new Error('a header is damaged');

/** A table of a FlatBuffer, whose fields go by their order in Arrow's Message.fbs and File.fbs. */
export class FlatTable {
  private readonly view: DataView;
  readonly start: number;

  constructor(
    private readonly bytes: Uint8Array,
    pointer = 0,
  ) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.start = pointer + this.view.getUint32(pointer, true);
  }

  private position(field: number): number {
    const vtable = this.start - this.view.getInt32(this.start, true);
    const offset =
      4 + 2 * field < this.view.getUint16(vtable, true) && this.view.getUint16(vtable + 4 + 2 * field, true);
    return offset ? this.start + offset : 0;
  }

  byte(field: number): number {
    return this.position(field) && this.view.getUint8(this.position(field));
  }

  int(field: number): number {
    return this.position(field) && this.view.getInt32(this.position(field), true);
  }

  long(field: number): number {
    return this.position(field) && this.longAt(this.position(field));
  }

  longAt(position: number): number {
    return Number(this.view.getBigInt64(position, true));
  }

  child(field: number): FlatTable | undefined {
    return this.position(field) ? new FlatTable(this.bytes, this.position(field)) : undefined;
  }

  /** Where each entry of a list starts. */
  entries(field: number, entryBytes: number): number[] {
    const start = this.child(field)?.start;
    if (!start) return [];
    const length = this.view.getUint32(start, true);
    if (start + 4 + length * entryBytes > this.bytes.length) throw damaged();
    return Array.from({ length }, (_, index) => start + 4 + index * entryBytes);
  }

  children(field: number): FlatTable[] {
    return this.entries(field, 4).map((pointer) => new FlatTable(this.bytes, pointer));
  }
}

function checkField(field: FlatTable): void {
  if (field.byte(2) === DECIMAL && Math.abs(field.child(3)?.int(1) ?? 0) > LARGEST_SCALE) throw damaged();
  if (field.byte(2) === UNION) field.child(3)?.entries(1, 4);
  field.children(5).forEach(checkField);
  field.children(6);
}

export function checkSchema(schema?: FlatTable): void {
  schema?.children(1).forEach(checkField);
  schema?.children(2);
}

/** Before Arrow 0.15, no marker of four bytes came before a message's length. */
export const afterLength = (message: Uint8Array) => message.subarray(message[3] === 0xff ? 8 : 4);

/** The header of a message, from the bytes that follow its length. */
export function checkedMessage(bytes: Uint8Array): FlatTable {
  const message = new FlatTable(bytes);
  const header = message.child(2);
  if (message.byte(1) === SCHEMA) checkSchema(header);
  else {
    const batch = message.byte(1) === DICTIONARY ? header?.child(1) : header;
    // Its columns, its buffers, and how many of those each column of views has.
    const [[first], buffers, counts] = [1, 2, 4].map((field) => batch?.entries(field, 8) ?? []);
    if (first && message.longAt(first) !== batch?.long(0)) throw damaged();
    if (counts.some((count) => message.longAt(count) > buffers.length)) throw damaged();
  }
  return message;
}
