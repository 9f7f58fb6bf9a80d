import type { Workspace } from '../../simd/workspace.js';
import type { Design } from '../design.js';
import { openBasisSource } from './basis-source.js';
import { slotsOf } from './basis-stage.js';
import { FixedSource } from './fixed-source.js';
import type { GpuSession } from './session.js';
import {
  type BlockShape,
  type BlockSource,
  blockBytes,
  type ResidentStore,
  submissionWork,
  type Words,
} from './source.js';

/** The integer instructions in one basis function's value, and in each further input of it. */
const BASIS_WORK = 400;
const INPUT_WORK = 60;

/** The most rows in a block, where the kernels do `rowWork` multiply-adds on each. */
export function maxBlockRows(session: GpuSession, design: Design, rowWork: number, words: Words = 1): number {
  const program = design.program?.fixedPoint();
  const recordBytes = (program ? slotsOf(design, program).length + 2 : design.width + 1) * 8;
  const rowBytes = Math.max(Math.ceil((design.width * words) / 4) * 16, program ? recordBytes : 0);
  let work = rowWork;
  for (const part of program ?? [])
    if (typeof part !== 'number') work += part.count * (BASIS_WORK + INPUT_WORK * part.axes.length);
  // Resident rows go through records with the identity basis too.
  const bindable = session.context.bindingBytes / recordBytes;
  return Math.floor(Math.min(blockBytes(session) / rowBytes, bindable, submissionWork(session) / work));
}

/** The source of a design's blocks in fixed point. */
export async function openSource(
  session: GpuSession,
  space: Workspace,
  design: Design,
  shape: BlockShape,
): Promise<BlockSource> {
  const store: ResidentStore | undefined = design.data.x.onDevice?.[0].store;
  const resident = store?.device === session.context.device && (await store.openSource?.(session, design, shape));
  if (resident) return resident;
  const evaluated = await openBasisSource(session, space, design, shape);
  return evaluated ?? new FixedSource(session, space, design, shape);
}
