import { expect, test } from 'vitest';
import { kernelModules } from '../src/simd/kernels.ts';
import { contractCases } from './contract/index.ts';
import { registerCases } from './support/register.ts';

registerCases(navigator.gpu, contractCases);

test('the CPU cases here run the kernels that are built with relaxed SIMD', () => {
  const [, fused] = kernelModules();
  expect(fused && WebAssembly.Module.exports(fused).map(({ name }) => name)).toEqual(
    expect.arrayContaining(['crossF32', 'crossF64', 'multiplyAddF32']),
  );
});
