/** A .wgsl file, with the layouts that the build found in it by reflection. */
export interface Shader {
  readonly name: string;
  readonly code: string;
  /** Each storage buffer's binding. */
  readonly storage: Readonly<Record<string, number>>;
  /** The fields of the one uniform struct, at binding 0. All are 32-bit integers. */
  readonly parameters: readonly string[];
}

/** A compiled shader. */
export interface Kernel {
  readonly shader: Shader;
  readonly pipeline: GPUComputePipeline;
}

export function encodeParameters(shader: Shader, values: Readonly<Record<string, number>>): number[] {
  return shader.parameters.map((name) => {
    if (name in values) return values[name];
    throw new Error(`${shader.name}.wgsl needs the parameter ${name}.`);
  });
}
