// A rolling fit's result is as large as its rows, so a stream may as well be held in memory.

import { GramianError } from '../base/errors.js';
import type { Steps } from '../base/steps.js';
import type { Job } from '../job/job.js';
import { checkTarget } from '../rows/call.js';
import { ChunkReader } from '../rows/chunks.js';
import { type Dataset, wholeDataset } from '../rows/dataset.js';
import { oneHot, schemaOf } from '../rows/one-hot.js';
import { Selection } from '../rows/selection.js';
import { refuseY, type StreamCall } from '../rows/stream.js';
import { type Table, toTable } from '../rows/table.js';

const ROLES = ['x', 'y', 'weights'] as const;

/** The last chunk's table has every column. A part with fewer comes before a vector's first value, and is all gaps. */
function* joined(parts: readonly Float64Array[], lengths: readonly number[], last: Table, rows: number): Steps<Table> {
  const { name, cols, flat, schema } = last;
  const data = new Float64Array(rows * cols);
  for (let index = 0, at = 0; index < parts.length; at += lengths[index++] * cols) {
    if (parts[index].length === lengths[index] * cols) data.set(parts[index], at);
    else data.fill(Number.NaN, at, at + lengths[index] * cols);
    yield;
  }
  return { ...toTable(name, { data, rows, cols }), flat, schema };
}

/** `y` is what the call had beside the stream. */
export async function wholeStream({ signature, source, options }: StreamCall, y: unknown, job: Job): Promise<Dataset> {
  refuseY(signature, y);
  const selection = new Selection(options);
  const reader = new ChunkReader(source, options, selection, job, { takesY: true });
  const [parts, lengths]: [Float64Array[][], number[]] = [ROLES.map(() => []), []];
  let last: Dataset | undefined;
  try {
    for (let chunk = await reader.next(); chunk; chunk = await reader.next()) {
      last = chunk.data;
      checkTarget(signature, last.y);
      lengths.push(last.rows);
      for (const [index, role] of ROLES.entries()) parts[index].push(last[role]?.data?.slice() as Float64Array);
      job.reportRows(reader.rows, undefined);
    }
  } finally {
    reader.close();
  }
  if (!last) throw new GramianError('NO_ROWS', 'The stream has no rows.');
  const tables = { x: last.x };
  for (const [index, role] of ROLES.entries())
    if (last[role])
      Object.assign(tables, { [role]: await job.run(joined(parts[index], lengths, last[role], reader.rows)) });
  const data = await job.run(wholeDataset(tables, options.missing));
  return oneHot(data, selection, await job.run(schemaOf(data, selection)));
}
