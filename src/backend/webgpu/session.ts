import { GramianError } from '../../base/errors.js';
import { clamp, roundUp } from '../../base/numbers.js';
import { orAbort } from '../../rows/batches.js';
import { bindGroupOf } from './bind-groups.js';
import type { BufferKind } from './buffer-pool.js';
import type { GpuContext } from './context.js';
import type { Grid } from './grid.js';
import { encodeParameters, type Kernel, type Shader } from './shader.js';
import { prompting } from './waiting.js';

const ERROR_FILTERS = ['validation', 'out-of-memory', 'internal'] as const;
/** Dispatches that one submission may hold, each with a slot of parameters. */
const SLOTS = 64;
const SLOT_BYTES = 256;
const MAX_GROUPS = 65535;
const MAP_READ = 1;
/** Dawn stages writes in a ring of 4 MB. Writes that outrun it between submissions take ten times as long. */
const FLUSH_BYTES = 1 << 19;

/** The bytes of a buffer that is worked on at once: enough to fill a large GPU, and few enough for a small one. */
const BLOCK_BYTES = 64 << 20;
/** The bytes that may be written between waits for the device, which holds a copy of them until it has taken them. */
const UNAWAITED_BYTES = 16 << 20;
/** Bindings start at multiples of this. */
export const BINDING_STEP = 256;

/** A part of a buffer, which is its first unless there is an `offset`. */
export interface Bytes {
  readonly buffer: GPUBuffer;
  readonly offset?: number;
  readonly size: number;
}

export type Storage = Record<string, GPUBuffer | GPUBufferBinding>;

interface Command {
  /** See `Grid`. */
  readonly work: number;
  encode(encoder: GPUCommandEncoder): void;
}

/** A job that the GPU cannot do, though nothing is wrong with it. The CPU takes it over. */
export class GpuUnsuitable extends Error {}

/** For want of room in a buffer. */
export class PastLimit extends GpuUnsuitable {}

function toBinding(resource: GPUBuffer | GPUBufferBinding): GPUBufferBinding {
  return 'buffer' in resource ? resource : { buffer: resource };
}

/**
 * One job's use of a device. Its commands are recorded, and then submitted in parts that each keep the device busy for
 * only a moment. WebGPU answers most faults with zeros, so all calls to it happen inside `scoped`, and no result is
 * handed out before every scope has come back clean.
 */
export class GpuSession {
  readonly context: GpuContext;
  private readonly device: GPUDevice;
  private readonly owned = new Set<GPUBuffer>();
  /** Scopes that have not come back yet. */
  private readonly scopes = new Set<Promise<void>>();
  private readonly inFlight: Promise<void>[] = [];
  private readonly endings: ((sound: boolean) => void)[] = [];
  private fault?: string;
  private readonly recorded: Command[] = [];
  private uniforms?: GPUBuffer;
  private slot = 0;
  private unflushed = 0;
  private unawaited = 0;
  private readonly parameters = new Uint32Array((SLOTS * SLOT_BYTES) / 4);

  /** An abort ends the waits for the device, whose work in flight may take much longer. */
  constructor(
    context: GpuContext,
    private readonly signal?: AbortSignal,
  ) {
    this.context = context;
    this.device = context.device;
  }

  get blockBytes(): number {
    return Math.min(BLOCK_BYTES, this.context.bindingBytes);
  }

  /** Scopes are a stack on the device, which concurrent jobs share, so `work` must not await. */
  scoped<T>(work: () => T): T {
    for (const filter of ERROR_FILTERS) this.device.pushErrorScope(filter);
    try {
      return work();
    } finally {
      for (const _ of ERROR_FILTERS) {
        const scope: Promise<void> = this.watch(this.device.popErrorScope()).then(() => void this.scopes.delete(scope));
        this.scopes.add(scope);
      }
    }
  }

  async kernel(shader: Shader, constants?: Record<string, number>): Promise<Kernel> {
    const compiling = this.context.kernel(shader, constants, (compile) => this.scoped(compile));
    await this.watch(compiling.then(() => null));
    if (this.fault || this.context.loss) await this.check();
    return compiling;
  }

  buffer(bytes: number, kind: BufferKind = 'storage'): GPUBuffer {
    const { buffers, bindingBytes } = this.context;
    if (bytes > (kind === 'storage' ? bindingBytes : this.device.limits.maxBufferSize)) {
      throw new PastLimit(`the job needs a buffer of ${Math.ceil(bytes / 2 ** 20)} MB, past the device's limit`);
    }
    const buffer = buffers.reuse(kind, bytes) ?? this.scoped(() => buffers.create(kind, bytes));
    this.owned.add(buffer);
    return buffer;
  }

  zeros(size: number): Bytes {
    const bytes = { buffer: this.buffer(size), size };
    this.clear(bytes);
    return bytes;
  }

  bufferWith(data: ArrayBufferView): GPUBuffer {
    const buffer = this.buffer(data.byteLength);
    this.send(buffer, data);
    return buffer;
  }

  /** `count` buffers if the device has room to spare for them, and otherwise one. */
  async buffersIfRoom(count: number, bytes: number): Promise<GPUBuffer[]> {
    return (count > 1 && (await this.reserve(count, bytes))) || [this.buffer(bytes)];
  }

  /** Buffers that the job can do without. Undefined unless the device has room for them all. */
  async reserve(count: number, bytes: number): Promise<GPUBuffer[] | undefined> {
    const all = bytes <= this.context.bindingBytes ? await this.context.buffers.reserve(count, bytes) : undefined;
    for (const buffer of all ?? []) this.owned.add(buffer);
    return all;
  }

  /** Records a write, which may overtake the other commands that are not yet submitted. */
  send(buffer: GPUBuffer, data: ArrayBufferView, offset = 0): void {
    this.recorded.push({ work: 0, encode: () => this.write(buffer, offset, data) });
  }

  /** Writes at once, and so must be `scoped`. The last word is padded with zeros. */
  write(buffer: GPUBuffer, offset: number, data: ArrayBufferView): void {
    const { queue } = this.device;
    const all = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    // Browsers refuse views of buffers that can change their size.
    const { resizable, growable } = data.buffer as { resizable?: boolean; growable?: boolean };
    for (let done = 0; done < all.length; done += FLUSH_BYTES) {
      let piece = all.subarray(done, done + FLUSH_BYTES);
      if (piece.length % 4 || resizable || growable) {
        const copy = new Uint8Array(roundUp(piece.length, 4));
        copy.set(piece);
        piece = copy;
      }
      queue.writeBuffer(buffer, offset + done, piece as Uint8Array<ArrayBuffer>, 0, piece.length);
      this.unflushed += piece.length;
      this.unawaited += piece.length;
      if (this.unflushed < FLUSH_BYTES) continue;
      queue.submit([]);
      this.unflushed = 0;
    }
  }

  /** Whether a writer should `advance` now. */
  get saturated(): boolean {
    return this.unawaited >= UNAWAITED_BYTES;
  }

  clear({ buffer, offset = 0, size }: Bytes): void {
    this.recorded.push({ work: 0, encode: (encoder) => encoder.clearBuffer(buffer, offset, size) });
  }

  copy(from: GPUBuffer, fromOffset: number, to: GPUBuffer, toOffset: number, bytes: number): void {
    const encode: Command['encode'] = (encoder) => encoder.copyBufferToBuffer(from, fromOffset, to, toOffset, bytes);
    this.recorded.push({ work: 0, encode });
  }

  /** Hands a buffer over to the caller, who must destroy it. */
  release(buffer: GPUBuffer): void {
    this.owned.delete(buffer);
  }

  /** Runs `ending` once the session is disposed, and tells it whether all went well. */
  defer(ending: (sound: boolean) => void): void {
    this.endings.push(ending);
  }

  dispatch(kernel: Kernel, { groups, work }: Grid, parameters: Record<string, number>, storage: Storage): void {
    const most = clamp(Math.floor(this.context.submissionWork / work), 1, MAX_GROUPS);
    for (let firstGroup = 0; firstGroup < groups; firstGroup += most) {
      const count = Math.min(most, groups - firstGroup);
      const encode: Command['encode'] = (encoder) => {
        const pass = encoder.beginComputePass({ label: kernel.shader.name });
        pass.setPipeline(kernel.pipeline);
        pass.setBindGroup(0, this.bind(kernel, { ...parameters, firstGroup }, storage));
        pass.dispatchWorkgroups(count);
        pass.end();
      };
      this.recorded.push({ work: count * work, encode });
    }
  }

  /** Submits what is recorded. Between its parts it waits, so that an abort leaves the device little to finish. */
  async submit(): Promise<void> {
    while (this.submitPart()) await this.keepPace();
  }

  /** Submits what is recorded, and waits for the submission before the last: the host then works one block ahead. */
  async advance(): Promise<void> {
    await this.submit();
    await this.keepPace();
  }

  /** Submits what is recorded, and hands the first `size` bytes of the buffer to `use` once the GPU has written them. */
  read(buffer: GPUBuffer, size: number, use: (data: ArrayBuffer) => unknown): Promise<void> {
    return this.readAll([{ buffer, size }], use);
  }

  /** The same for several buffers, end to end, in one readback. */
  async readAll(parts: readonly Bytes[], use: (data: ArrayBuffer) => unknown): Promise<void> {
    const bytes = parts.reduce((sum, { size }) => sum + size, 0);
    const staging = this.buffer(bytes, 'readback');
    for (let index = 0, at = 0; index < parts.length; at += parts[index++].size)
      this.copy(parts[index].buffer, parts[index].offset ?? 0, staging, at, parts[index].size);
    while (this.submitPart()) await this.keepPace();
    const mapping = this.scoped(() => staging.mapAsync(MAP_READ, 0, bytes));
    await this.waitFor(this.watch(mapping.then(() => null)));
    await this.check();
    const data = staging.getMappedRange(0, bytes);
    // If the device is destroyed while `use` pauses, Dawn takes the data away, and wgpu refuses to unmap it.
    try {
      await use(data);
    } catch (error) {
      if (data.byteLength === bytes) throw error;
    }
    if (data.byteLength < bytes) this.fault ??= 'a buffer was unmapped while it was being read';
    try {
      staging.unmap();
    } catch (error) {
      this.fault ??= String(error);
    }
    if (this.fault) await this.check();
    this.owned.delete(staging);
    this.context.buffers.give(staging);
  }

  /** For a buffer that no recorded command uses. It goes back to the pool only if it is known to be sound. */
  free(buffer: GPUBuffer): void {
    if (!this.owned.delete(buffer)) return;
    if (this.sound && buffer.mapState !== 'pending' && buffer.mapState !== 'mapped') this.context.buffers.give(buffer);
    else buffer.destroy();
  }

  dispose(): void {
    for (const buffer of this.owned) this.free(buffer);
    this.recorded.length = 0;
    for (const ending of this.endings.splice(0)) ending(this.sound);
  }

  private get sound(): boolean {
    return !this.fault && !this.context.loss && this.scopes.size === 0;
  }

  /** Waits for every scope so far, and throws if anything has gone wrong. */
  async check(): Promise<void> {
    await Promise.all(this.scopes);
    // A call can fail for a loss a moment before the device reports that loss.
    if (this.fault) await Promise.race([this.device.lost, new Promise((resolve) => setTimeout(resolve, 50))]);
    if (this.context.loss) throw this.context.loss;
    if (!this.fault) return;
    const cause = `the device reported an error (${this.fault.trim()})`;
    throw new GramianError('GPU_ERROR', `WebGPU failed: ${cause}. Pass { backend: 'cpu' } to avoid it.`, { cause });
  }

  /** Returns whether commands are left. */
  private submitPart(): boolean {
    const { recorded, device } = this;
    if (recorded.length === 0) return false;
    this.scoped(() => {
      const encoder = device.createCommandEncoder();
      let room = this.context.submissionWork;
      this.slot = 0;
      do {
        const { work, encode } = recorded.shift() as Command;
        encode(encoder);
        room -= work;
      } while (recorded.length > 0 && recorded[0].work <= room && this.slot < SLOTS);
      if (this.slot > 0)
        this.write(this.uniforms as GPUBuffer, 0, this.parameters.subarray(0, (this.slot * SLOT_BYTES) / 4));
      device.queue.submit([encoder.finish()]);
    });
    return recorded.length > 0;
  }

  /** Gives a dispatch the next slot of parameters. */
  private bind({ shader, pipeline }: Kernel, parameters: Record<string, number>, storage: Storage): GPUBindGroup {
    this.uniforms ??= this.buffer(SLOTS * SLOT_BYTES, 'uniform');
    const offset = this.slot++ * SLOT_BYTES;
    this.parameters.set(encodeParameters(shader, parameters), offset / 4);
    return bindGroupOf(this.device, pipeline, [
      { binding: 0, resource: { buffer: this.uniforms, offset, size: SLOT_BYTES } },
      ...Object.entries(shader.storage).map(([name, binding]) => ({ binding, resource: toBinding(storage[name]) })),
    ]);
  }

  private async keepPace(): Promise<void> {
    this.unawaited = 0;
    this.inFlight.push(this.watch(this.device.queue.onSubmittedWorkDone().then(() => null)));
    if (this.inFlight.length > 1) await this.waitFor(this.inFlight.shift() as Promise<void>);
    if (this.fault || this.context.loss) await this.check();
  }

  private waitFor(work: Promise<void>): Promise<void> {
    return prompting(this.device, orAbort(work, this.signal));
  }

  /** Notes the first error that any outcome reports, or rejects with. */
  private watch(outcome: Promise<{ message: string } | null>): Promise<void> {
    const note = (error: { message: string } | null) => {
      if (error) this.fault ??= error.message || String(error);
    };
    return outcome.then(note, note);
  }
}
