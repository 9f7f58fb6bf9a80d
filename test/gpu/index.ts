import { type Case, topic } from '../contract/case.ts';
import { productCases } from './products.ts';
import { rawRowCases } from './raw-rows.ts';
import { submissionCases } from './submissions.ts';
import { trafficCases } from './traffic.ts';
import { widePcaCases } from './wide-pca.ts';

export const gpuContract: Case[] = [
  ...topic('raw rows', rawRowCases),
  ...topic('traffic', trafficCases),
  ...topic('submissions', submissionCases),
  ...topic('exact products', productCases),
  ...topic('wide PCA on the device', widePcaCases),
].map((each) => ({ ...each, backends: ['webgpu'] }));
