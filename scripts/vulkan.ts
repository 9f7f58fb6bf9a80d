import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { chromiumPath } from './chromium.ts';

const SWIFTSHADER_MANIFEST = 'vk_swiftshader_icd.json';

/** Environment variables that make Vulkan offer only the driver in this manifest. Older loaders read the second. */
export function vulkanDriverEnv(manifest: string): Record<string, string> {
  return { VK_DRIVER_FILES: manifest, VK_ICD_FILENAMES: manifest };
}

/** Environment variables for a child process, which point Dawn or Deno at the SwiftShader that ships with Chromium. */
export function softwareAdapterEnv(): Record<string, string> {
  const beside = dirname(realpathSync(chromiumPath()));
  // Linux distributions put a launcher in bin/ and the browser's own files in lib/.
  const folders = [beside, ...['chromium', 'chromium-browser'].map((name) => join(beside, '../lib', name))];
  const folder = folders.find((candidate) => existsSync(join(candidate, SWIFTSHADER_MANIFEST)));
  if (!folder) {
    throw new Error(`${SWIFTSHADER_MANIFEST} is not in ${folders.join(', ')}. Set CHROMIUM_PATH to another Chromium.`);
  }
  return {
    ...vulkanDriverEnv(join(folder, SWIFTSHADER_MANIFEST)),
    // Chromium's Vulkan loader serves where the system has none.
    LD_LIBRARY_PATH: [process.env.LD_LIBRARY_PATH, folder].filter(Boolean).join(delimiter),
  };
}

/** Environment variables for a child process, which give Dawn a software adapter if it finds none by itself. */
export function anyAdapterEnv(): Record<string, string> {
  const probe = `globalThis.gpu = (await import('webgpu')).create([]); process.exit(await gpu.requestAdapter() ? 0 : 1);`;
  const found = spawnSync(process.execPath, ['--input-type=module', '--eval', probe]).status === 0;
  return found ? {} : softwareAdapterEnv();
}
