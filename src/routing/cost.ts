// How long a job would take on each backend: its amounts of each kind of work, over the rates of this machine.
import { type DeviceRates, KERNEL_SHARE } from '../backend/webgpu/rates.js';

/** What a job would ask of each backend. The host's work is counted in float64 multiply-adds. */
export interface Load {
  /** What the calling thread must do by itself, and what all the threads can share. */
  readonly cpu: { readonly serial: number; readonly shared: number; readonly threads: number };
  /** What is left to the host, the bytes that cross either way, and the device's instructions. */
  readonly gpu: { readonly host: number; readonly bytes: number; readonly f32: number; readonly integer: number };
}

/** How often a job repeats its load, and how many of those times its rows must cross to the device. */
export interface Readings {
  readonly passes: number;
  readonly uploads: number;
}

export const ONCE: Readings = { passes: 1, uploads: 1 };

export interface Rates extends DeviceRates {
  /** Float64 multiply-adds a millisecond, on one thread. */
  readonly cpu: number;
}

/** To load a driver, open a device, and compile and probe its kernels. */
const START_MS = 250;
/** The waits for the device that nothing overlaps. */
const WAITS = 3;

/** A desktop's core, beside a GPU that is as fast as its bus lets it be. */
const BEST_CASE: Rates = { cpu: 13e6, latencyMs: 0.2, upload: 12e6, f32: Infinity, integer: Infinity };

export function cpuMs({ cpu: { serial, shared, threads } }: Load, rates: Rates): number {
  return (serial + shared / threads) / rates.cpu;
}

/** For one of the passes. */
export function gpuMs({ gpu: { host, bytes, f32, integer } }: Load, rates: Rates, { passes, uploads } = ONCE): number {
  const kernels = (f32 / rates.f32 + integer / rates.integer) / KERNEL_SHARE;
  return WAITS * rates.latencyMs + host / rates.cpu + (bytes * uploads) / passes / rates.upload + kernels;
}

/** Whether any GPU could gain on the CPU, so that it is worth looking for one and timing it. */
export function mayGain(load: Load, started: boolean, readings = ONCE): boolean {
  return gpuMs(load, BEST_CASE, readings) + (started ? 0 : START_MS / readings.passes) < cpuMs(load, BEST_CASE);
}

export function prefersGpu(load: Load, rates: Rates, readings = ONCE): boolean {
  return gpuMs(load, rates, readings) < cpuMs(load, rates);
}
