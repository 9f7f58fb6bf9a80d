import type { Design } from '../backend/design.js';
import { RUN_ROWS, slicedRounding } from '../backend/rounding.js';
import { copyOf, floats, tabulate } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import { type Moments, toMoments } from '../moments/moments.js';
import type { WideSums } from './sums.js';

/** For the general solver. The design is that of the record's rows. */
export function momentsOfRecord(design: Design, wide: WideSums, record: number): Steps<Moments> {
  const { width } = design;
  const [count, sums] = [wide.count(record), wide.square(record)];
  const norms = tabulate(width, (j) => Math.sqrt(sums.hi[j * width + j]));
  // Each row is added as the finest kernel adds a run, and its product is rounded too.
  const root = Math.sqrt(2 * slicedRounding(3, count * RUN_ROWS));
  const noise = { products: tabulate(width, (j) => root * norms[j]), values: floats(width) };
  const gram = { count, shift: copyOf(wide.shift), sums, peak: norms, noise };
  return toMoments(design, gram, { backend: 'cpu', precision: 'extended', passes: 1, errorEstimate: 0 });
}
