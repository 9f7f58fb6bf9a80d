import { fileURLToPath } from 'node:url';
import { build, type InlineConfig, preview } from 'vite';

/** Builds the static files, and serves them from a folder as a project's site would. */
export default async function serve() {
  const config: InlineConfig = {
    configFile: fileURLToPath(new URL('../vite.config.ts', import.meta.url)),
    logLevel: 'error',
  };
  await build(config);
  const server = await preview({ ...config, base: '/some/folder/', preview: { host: '127.0.0.1', port: 0 } });
  process.env.PLAYGROUND_URL = server.resolvedUrls?.local[0];
  return () => server.close();
}
