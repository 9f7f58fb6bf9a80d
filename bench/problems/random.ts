import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { type Dense, zeros } from '../linalg/dense.ts';

export class Random {
  readonly #generator;

  constructor(seed: number) {
    this.#generator = xoroshiro128plus(seed);
    // The generator's first outputs are nearly the same for nearby seeds.
    this.#generator.jump();
  }

  uniform(low = 0, high = 1): number {
    return low + (high - low) * uniformFloat64(this.#generator);
  }

  odd(low: number, high: number): number {
    return Math.floor(this.uniform(low, high)) | 1;
  }

  /** Standard normal entries, by Marsaglia's polar method. */
  normals(rows: number, cols: number): Dense {
    const matrix = zeros(rows, cols);
    const { data } = matrix;
    for (let i = 0; i < data.length; ) {
      const u = this.uniform(-1, 1);
      const v = this.uniform(-1, 1);
      const radius = u * u + v * v;
      if (radius >= 1 || radius === 0) continue;
      const factor = Math.sqrt((-2 * Math.log(radius)) / radius);
      data[i++] = u * factor;
      if (i < data.length) data[i++] = v * factor;
    }
    return matrix;
  }
}
