/** A .wgsl file, with the layouts that the build found in it by reflection. */
export interface Shader {
  readonly name: string;
  readonly code: string;
  /** Each storage buffer's binding. */
  readonly storage: Readonly<Record<string, number>>;
  /** The one uniform struct, whose fields are 32-bit integers. */
  readonly parameters: {
    readonly binding: number;
    readonly size: number;
    readonly fields: readonly { readonly name: string; readonly offset: number }[];
  };
}

/** A compiled shader. */
export interface Kernel {
  readonly shader: Shader;
  readonly pipeline: GPUComputePipeline;
}

export function encodeParameters(shader: Shader, values: Readonly<Record<string, number>>): Uint32Array<ArrayBuffer> {
  const words = new Uint32Array(shader.parameters.size / 4);
  for (const { name, offset } of shader.parameters.fields) {
    if (!(name in values)) throw new Error(`${shader.name}.wgsl needs the parameter ${name}.`);
    words[offset / 4] = values[name];
  }
  return words;
}
