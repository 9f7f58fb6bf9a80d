// 200,000 US flights from the Bureau of Transportation Statistics, as vega-datasets packages them.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

export interface Flight {
  /** Minutes late. */
  delay: number;
  /** Miles. */
  distance: number;
  /** Hours since midnight. */
  time: number;
}

export function loadFlights(): Flight[] {
  // The package exports only its script, which lies in a folder beside the data.
  const script = createRequire(import.meta.url).resolve('vega-datasets');
  return JSON.parse(readFileSync(join(script, '../../data/flights-200k.json'), 'utf8'));
}
