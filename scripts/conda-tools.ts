import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { condaEnvironment } from './conda-environment.ts';
import { vulkanDriverEnv } from './vulkan.ts';

/** Deno and lavapipe from conda-forge, installed on first use. Needs Linux. */
export function condaTools(): { deno: string; lavapipeEnv: Record<string, string> } {
  // Debian 12's lavapipe is too old for Dawn.
  const packages = ['mesa-lavapipe>=26', 'deno>=2.8'];
  const tools = condaEnvironment(process.env.PORTABILITY_TOOLS ?? '.cache/portability', packages);
  const manifests = join(tools, 'share/vulkan/icd.d');
  return { deno: join(tools, 'bin/deno'), lavapipeEnv: vulkanDriverEnv(join(manifests, readdirSync(manifests)[0])) };
}
