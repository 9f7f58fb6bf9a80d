import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import type { Problem } from '../problems/problem.ts';

const FOLDER = '.cache/bench/references';
/** Quicker references are not kept, or every fresh seed would leave files behind. */
const WORTH_KEEPING_MS = 2000;

/** A reference can take longer than the timings it judges, so slow ones are kept under a hash of the problem. */
export function cached<P extends Problem, Reference>(compute: (problem: P) => Reference, problem: P): Reference {
  const path = join(FOLDER, createHash('sha1').update(compute.toString()).update(serialize(problem)).digest('hex'));
  if (existsSync(path)) return deserialize(readFileSync(path));
  const start = performance.now();
  const reference = compute(problem);
  if (performance.now() - start > WORTH_KEEPING_MS) {
    mkdirSync(FOLDER, { recursive: true });
    // Renamed into place so that an interrupted run leaves no half-written reference.
    writeFileSync(`${path}.draft`, serialize(reference));
    renameSync(`${path}.draft`, path);
  }
  return reference;
}
