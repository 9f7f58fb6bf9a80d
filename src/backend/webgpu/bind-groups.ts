// Making a bind group is most of what a dispatch costs the host, and a pass that is run again binds the same buffers.
import { serialOf } from './buffer-pool.js';

/** For each pipeline. Past this many, those of buffers that are long gone are dropped with the rest. */
const MOST_KEPT = 512;

const kept = new WeakMap<GPUComputePipeline, Map<string, GPUBindGroup>>();

export function bindGroupOf(
  device: GPUDevice,
  pipeline: GPUComputePipeline,
  entries: { binding: number; resource: GPUBufferBinding }[],
): GPUBindGroup {
  const groups = kept.get(pipeline) ?? new Map<string, GPUBindGroup>();
  kept.set(pipeline, groups);
  const key = entries.map(({ resource: { buffer, offset, size } }) => `${serialOf(buffer)} ${offset} ${size}`).join();
  let group = groups.get(key);
  if (!group) {
    if (groups.size === MOST_KEPT) groups.clear();
    group = device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
    groups.set(key, group);
  }
  return group;
}
