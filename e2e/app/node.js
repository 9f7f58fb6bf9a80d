import { report } from './fit.js';

// There is no process.exit here: the library must let Node end by itself.
console.log(await report(process.argv[2]));
