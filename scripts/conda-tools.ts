import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { vulkanDriverEnv } from './vulkan.ts';

/** Deno and lavapipe from conda-forge, installed on first use. Needs Linux and micromamba. */
export function condaTools(): { deno: string; lavapipeEnv: Record<string, string> } {
  const tools = resolve(process.env.PORTABILITY_TOOLS ?? '.cache/portability');
  const deno = join(tools, 'bin/deno');
  const manifests = join(tools, 'share/vulkan/icd.d');
  if (!existsSync(deno) || !existsSync(manifests)) {
    // Debian 12's lavapipe is too old for Dawn.
    const packages = ['mesa-lavapipe>=26', 'deno>=2.8'];
    execFileSync(
      'micromamba',
      ['create', '-yq', '-p', tools, '--override-channels', '-c', 'conda-forge', ...packages],
      {
        stdio: 'inherit',
      },
    );
  }
  return { deno, lavapipeEnv: vulkanDriverEnv(join(manifests, readdirSync(manifests)[0])) };
}
