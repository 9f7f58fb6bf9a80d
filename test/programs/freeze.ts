// Adds a saved file for each example that has none yet. The files already frozen are never rewritten.
import { writeFileSync } from 'node:fs';
import { save } from 'gramian';
import { EXAMPLES } from '../saving/examples.ts';
import frozen from '../saving/version-1.json' with { type: 'json' };

const files: Record<string, unknown> = { ...frozen };
for (const [name, { make }] of Object.entries(EXAMPLES))
  files[name] ??= JSON.parse(save(await make({ backend: 'cpu' })));
const lines = Object.entries(files).map(([name, file]) => `${JSON.stringify(name)}: ${JSON.stringify(file)}`);
writeFileSync('test/saving/version-1.json', `{\n${lines.join(',\n')}\n}\n`);
