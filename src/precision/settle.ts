import { placeBasis, rangesOf } from '../backend/placement.js';
import type { Basis } from '../basis/basis.js';
import type { Range } from '../basis/kind.js';
import { inputNames, sourceColumns } from '../rows/schema.js';
import { type StreamCall, StreamDesigns } from './stream-designs.js';

/** Reads a stream once for what a basis takes from all of its rows: the columns' ranges, and the categories' levels. */
export async function settled(call: StreamCall, basis: Basis): Promise<StreamCall> {
  const { options, job } = call;
  const features = options.features ?? options.basis?.features;
  const designs = new StreamDesigns({ ...call, options: { ...options, features, basis: undefined } });
  const ranges = new Map<string, Range>();
  let names: string[] | undefined;
  try {
    for (let chunk = await designs.next(); chunk; chunk = await designs.next()) {
      const { data } = chunk.design;
      const own = await job.run(rangesOf(data));
      names = inputNames(data.x.schema, data.x.cols);
      for (const [j, name] of names.entries()) {
        const [least, greatest] = ranges.get(name) ?? own[j];
        ranges.set(name, [Math.min(least, own[j][0]), Math.max(greatest, own[j][1])]);
      }
      job.reportRows(designs.reader.rows, undefined);
    }
  } finally {
    designs.reader.close();
  }
  if (!names) return call;
  const { schema } = designs;
  const isLevel = schema ? sourceColumns(schema).map(({ levels }) => !!levels) : [];
  const all = names.map((name, j): Range => (isLevel[j] ? [0, 1] : (ranges.get(name) as Range)));
  return {
    ...call,
    schema,
    rows: designs.reader.rows,
    options: { ...options, features, basis: placeBasis(basis, all, schema) },
  };
}
