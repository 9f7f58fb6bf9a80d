// Lets npm's scripts work on a fresh clone. Plain JavaScript, since nothing is installed when it first runs.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// npm writes this file last, so an interrupted install is repeated.
if (!existsSync('node_modules/.package-lock.json')) {
  console.error('Installing and building. This happens once, and takes a minute or two.');
  const options = { shell: true, encoding: 'utf8', maxBuffer: Number.POSITIVE_INFINITY };
  const { status, stdout, stderr } = spawnSync('npm ci --include=dev --no-audit --no-fund', options);
  // The log would bury what the script prints, so it is shown only after a failure.
  if (status !== 0) console.error(stdout, stderr);
  process.exitCode = status ?? 1;
}
