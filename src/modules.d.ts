declare module '*.wgsl' {
  const shader: import('./backend/webgpu/shader.js').Shader;
  export default shader;
}

declare module 'virtual:simd-kernels' {
  const base64: string;
  export default base64;
  export const hex: string;
}

declare module '*.wgsl?raw' {
  const code: string;
  export default code;
}
