// npm run bench:files [-- csv | commands]. The commands need Linux, and micromamba unless PEER_PYTHON has the peers.
import { execFileSync } from 'node:child_process';
import { bundle } from '../../scripts/bundle.ts';
import { condaEnvironment } from '../../scripts/conda-environment.ts';
import { raceCommands } from './commands.ts';

const [only] = process.argv.slice(2);
if (only !== 'commands') execFileSync(process.execPath, [await bundle('bench/files/csv.ts')], { stdio: 'inherit' });
if (only !== 'csv') {
  execFileSync('npx', ['vite', 'build', '--logLevel', 'error'], { stdio: 'inherit' });
  const peers = () => condaEnvironment('.cache/peers', ['pandas', 'pyarrow', 'scikit-learn']);
  raceCommands(process.env.PEER_PYTHON ?? `${peers()}/bin/python`);
}
