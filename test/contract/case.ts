export type BackendName = 'cpu' | 'webgpu';

export const BACKENDS: BackendName[] = ['cpu', 'webgpu'];

export interface Context {
  backend: BackendName;
  /** A device at the default limits, shared between cases. Present on the WebGPU backend. */
  device?: GPUDevice;
  /** Spread into a call's options to run it on this backend. */
  options: { backend: BackendName; device?: GPUDevice };
  /** A device of the case's own, which it may destroy. */
  newDevice(): Promise<GPUDevice>;
}

/** One behaviour. Cases use no test framework, so that Chromium, Dawn and Deno all run the same ones. */
export interface Case {
  name: string;
  /** Both, unless given. */
  backends?: BackendName[];
  run(context: Context): Promise<void> | void;
}

/** Puts a topic in front of each case's name. */
export function topic(title: string, cases: Case[]): Case[] {
  return cases.map((each) => ({ ...each, name: `${title}: ${each.name}` }));
}

export function casesFor(backend: BackendName, cases: Case[]): Case[] {
  return cases.filter(({ backends = BACKENDS }) => backends.includes(backend));
}
