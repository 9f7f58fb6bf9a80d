// Prints how many workers there are when Node finds that it has nothing left to wait for.
import process from 'node:process';
import { machine } from '../../src/backend/cpu/threads/machine.ts';
import { pool } from '../../src/backend/cpu/threads/pool.ts';
import { fitLinear } from '../../src/index.ts';

const x = { data: new Float64Array(50_000 * 128).map(Math.random), rows: 50_000, cols: 128 };
do await fitLinear(x, x.data.subarray(0, x.rows), { backend: 'cpu', threads: 2 });
while (!machine.blocked && ![...pool.helpers].some(({ buffers }) => buffers.length > 0));
process.once('beforeExit', () => console.log(pool.helpers.size));
