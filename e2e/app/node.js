import { report } from './fit.js';
import { reportLarge } from './large.js';

const [, , job] = process.argv;

// There is no process.exit here: the library must let Node end by itself.
console.log(await (job === 'large' ? reportLarge() : report(job)));
