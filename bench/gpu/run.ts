/** `npm run bench:kernels -- [parts]` */
import { Argument, Command } from 'commander';
import { installDawn } from '../host/dawn.ts';
import { PARTS, reportKernels } from './kernels.ts';

const command = new Command('npm run bench:kernels --');
const [parts] = command.addArgument(new Argument('[parts...]').choices(PARTS).default(PARTS)).parse().processedArgs;
await reportKernels(await installDawn(), parts);
// Dawn can keep the event loop alive.
process.exit();
