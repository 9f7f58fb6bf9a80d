import { withDevice } from './adapter.ts';

/** What WebGPU can reach on this adapter, per second. */
export interface Ceilings {
  /** f32, counting a multiply-add as two. */
  flops: number;
  /** Of four bytes by four. */
  dots: number;
  /** Counting both the read and the write. */
  copyBytes: number;
  uploadBytes: number;
}

const LONG_ENOUGH_MS = 200;
const BUFFER_BYTES = 2 ** 27;
const UPLOAD_CHUNK_BYTES = [2 ** 20, 2 ** 22, 2 ** 24];
const WORKGROUP_SIZE = 256;
const MAX_WORKGROUPS = 2 ** 15;
const STEPS = 1024;
const INSTRUCTIONS_PER_STEP = 4 * 8;

// Eight independent vec4 chains hide the latency, and the store keeps the compiler from deleting them.
const chains = (type: string, step: string) => `
@group(0) @binding(0) var<storage, read_write> values: array<${type}>;

fn next(v: ${type}, k: ${type}) -> ${type} { return ${step}; }

@compute @workgroup_size(${WORKGROUP_SIZE})
fn main(@builtin(global_invocation_id) id: vec3u) {
  let k = values[id.x];
  var a = k + 1; var b = k + 2; var c = k + 3; var d = k + 4;
  var e = k + 5; var f = k + 6; var g = k + 7; var h = k + 8;
  for (var step = 0; step < ${STEPS}; step++) {
    a = next(a, k); b = next(b, k); c = next(c, k); d = next(d, k);
    e = next(e, k); f = next(f, k); g = next(g, k); h = next(h, k);
  }
  values[id.x] = a + b + c + d + e + f + g + h;
}`;
const MULTIPLY_ADDS = chains('vec4f', 'fma(v, k, k)');
const DOTS = chains('vec4i', `k + vec4i(${[...'xyzw'].map((lane) => `dot4I8Packed(u32(v.${lane}), u32(k.x))`)})`);

/** Doubles the units of work until the queue's latency no longer matters, and returns units per second. */
async function rate(device: GPUDevice, enqueue: (units: number) => void): Promise<number> {
  const time = async (units: number) => {
    const start = performance.now();
    enqueue(units);
    await device.queue.onSubmittedWorkDone();
    return performance.now() - start;
  };
  await time(1);
  let units = 1;
  while ((await time(units)) < LONG_ENOUGH_MS) units *= 2;
  return (1000 * units) / Math.min(await time(units), await time(units));
}

function submit(device: GPUDevice, record: (encoder: GPUCommandEncoder) => void): void {
  const encoder = device.createCommandEncoder();
  record(encoder);
  device.queue.submit([encoder.finish()]);
}

async function instructionRate(device: GPUDevice, code: string, buffer: GPUBuffer): Promise<number> {
  const module = device.createShaderModule({ code });
  const pipeline = await device.createComputePipelineAsync({ layout: 'auto', compute: { module } });
  const entries = [{ binding: 0, resource: { buffer } }];
  const bindGroup = device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
  const workgroups = await rate(device, (count) =>
    submit(device, (encoder) => {
      const pass = encoder.beginComputePass();
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, bindGroup);
      for (let left = count; left > 0; left -= MAX_WORKGROUPS) pass.dispatchWorkgroups(Math.min(left, MAX_WORKGROUPS));
      pass.end();
    }),
  );
  return workgroups * WORKGROUP_SIZE * STEPS * INSTRUCTIONS_PER_STEP;
}

async function copyRate(device: GPUDevice, source: GPUBuffer, target: GPUBuffer): Promise<number> {
  const copies = await rate(device, (count) =>
    submit(device, (encoder) => {
      for (let i = 0; i < count; i++) encoder.copyBufferToBuffer(source, 0, target, 0, BUFFER_BYTES);
    }),
  );
  return copies * 2 * BUFFER_BYTES;
}

/** The best over several sizes of write, since staging memory favours different ones on different drivers. */
async function uploadRate(device: GPUDevice, target: GPUBuffer): Promise<number> {
  let best = 0;
  for (const bytes of UPLOAD_CHUNK_BYTES) {
    const chunk = new Uint8Array(bytes).fill(1);
    const writes = await rate(device, (count) => {
      for (let i = 0; i < count; i++) {
        device.queue.writeBuffer(target, (i * bytes) % BUFFER_BYTES, chunk);
        // Submitting starts the transfer and lets staging memory be reused.
        device.queue.submit([]);
      }
    });
    best = Math.max(best, writes * bytes);
  }
  return best;
}

export function measureCeilings(gpu: GPU | undefined): Promise<Ceilings> {
  return withDevice(gpu, async (device) => {
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    const [source, target] = [0, 1].map(() => device.createBuffer({ size: BUFFER_BYTES, usage }));
    return {
      flops: 2 * (await instructionRate(device, MULTIPLY_ADDS, source)),
      dots: await instructionRate(device, DOTS, source),
      copyBytes: await copyRate(device, source, target),
      uploadBytes: await uploadRate(device, target),
    };
  });
}
