// Lets npm's scripts work on a fresh clone. Plain JavaScript, since nothing is installed when it first runs.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// npm writes this file last, so an interrupted install is repeated.
if (!existsSync('node_modules/.package-lock.json')) {
  execSync('npm ci --include=dev --no-audit --no-fund', { stdio: 'inherit' });
}
