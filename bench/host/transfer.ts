/** A problem crosses to a host as JSON plus one file for each array: messages are too slow for 400 MB. */
import { type Problem, toFloat64, toRows } from '../problems/problem.ts';

const ARRAY_TYPES = { Float64Array, Float32Array, Uint8Array };

interface StoredArray {
  file: string;
  type: keyof typeof ARRAY_TYPES;
}

export interface PackedProblem {
  json: string;
  files: string[];
  nested: boolean;
}

export function packProblem(
  problem: Pick<Problem, 'x'>,
  write: (file: string, bytes: Uint8Array) => void,
): PackedProblem {
  const nested = Array.isArray(problem.x);
  const files: string[] = [];
  const json = JSON.stringify(nested ? { ...problem, x: toFloat64(problem.x) } : problem, (_, value) => {
    if (!ArrayBuffer.isView(value)) return value;
    const file = `${files.length}.bin`;
    files.push(file);
    write(file, new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    return { file, type: value.constructor.name };
  });
  return { json, files, nested };
}

export async function unpackProblem<P = Problem>(
  { json, files, nested }: PackedProblem,
  read: (file: string) => Promise<ArrayBuffer>,
): Promise<P> {
  const buffers = await Promise.all(files.map(read));
  const revive = ({ file, type }: StoredArray) => new ARRAY_TYPES[type](buffers[files.indexOf(file)]);
  const problem = JSON.parse(json, (_, value) => (value?.file ? revive(value) : value));
  return nested ? { ...problem, x: toRows(problem.x) } : problem;
}
