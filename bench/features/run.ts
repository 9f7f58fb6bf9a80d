/** `npm run bench:features`. One bundle holds both the sweep and the process that it starts for each job. */
import { HOST_FLAG } from '../harness/node-runtime.ts';

await (process.argv.includes(HOST_FLAG) ? import('./host.ts') : import('./sweep.ts'));
