import { printCeilings } from '../report/gpu.ts';
import { printHeading } from '../report/markdown.ts';
import { describeAdapter } from './adapter.ts';
import { measureCeilings } from './ceilings.ts';
import { printTiles } from './tiles.ts';
import { printTraffic } from './traffic.ts';

export const PARTS = ['traffic', 'ceilings', 'tiles'];

/** What each pass moves, what the adapter can reach, and how near each tile shape comes. */
export async function reportKernels(gpu: GPU, parts = PARTS): Promise<void> {
  const { name, software } = await describeAdapter(gpu);
  const caveat = software ? ' It is a software adapter, so only the counts say anything of a real GPU.' : '';
  printHeading('WebGPU kernels', `Adapter: ${name}.${caveat}`);
  if (parts.includes('traffic')) await printTraffic(gpu);
  if (parts.includes('ceilings')) printCeilings(await measureCeilings(gpu));
  if (parts.includes('tiles')) await printTiles(gpu, software);
}
