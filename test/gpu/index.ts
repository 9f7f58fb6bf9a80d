import { type Case, topic } from '../contract/case.ts';
import { productCases } from './products.ts';
import { rawRowCases } from './raw-rows.ts';
import { trafficCases } from './traffic.ts';

export const gpuContract: Case[] = [
  ...topic('raw rows', rawRowCases),
  ...topic('traffic', trafficCases),
  ...topic('exact products', productCases),
].map((each) => ({ ...each, backends: ['webgpu'] }));
