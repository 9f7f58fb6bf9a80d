declare module '*.wgsl' {
  const shader: import('./backend/webgpu/shader.js').Shader;
  export default shader;
}

declare module 'virtual:simd-kernels' {
  export const binaries: [plain: string, fused: string];
}

declare module '*.wgsl?code' {
  const code: string;
  export default code;
}
