import type { ColumnValues } from 'gramian/io';

const BINS = 10;

/** Counts how a model's probabilities compare with the rows' own classes. */
export class Outcomes {
  /** Rows, by their own class and then by their likeliest. */
  readonly confusion: number[][];
  /** For each class and tenth of probability: the rows, the sum of their probabilities, and those of that class. */
  private readonly bins: { rows: number; expected: number; observed: number }[][];

  constructor(private readonly classes: readonly unknown[]) {
    this.confusion = classes.map(() => classes.map(() => 0));
    this.bins = classes.map(() => Array.from({ length: BINS }, () => ({ rows: 0, expected: 0, observed: 0 })));
  }

  /** `probabilities` has one for each cell and class, cell by cell. */
  add(cells: ColumnValues, probabilities: Float64Array): void {
    const { classes, confusion, bins } = this;
    for (let row = 0, at = 0; row < cells.length; row++, at += classes.length) {
      const own = classes.indexOf(cells[row]);
      let likeliest = 0;
      for (let k = 0; k < classes.length; k++) {
        const probability = probabilities[at + k];
        if (probability > probabilities[at + likeliest]) likeliest = k;
        const bin = bins[k][Math.min(Math.floor(BINS * probability), BINS - 1)];
        bin.rows++;
        bin.expected += probability;
        bin.observed += Number(k === own);
      }
      confusion[own][likeliest]++;
    }
  }

  /** For each class, the mean probability and the observed share in each tenth that has rows. */
  calibration() {
    return this.bins.map((bins) =>
      bins
        .filter(({ rows }) => rows > 0)
        .map(({ rows, expected, observed }) => ({ rows, probability: expected / rows, share: observed / rows })),
    );
  }
}
