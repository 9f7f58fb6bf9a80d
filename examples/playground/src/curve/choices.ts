import type { SampleName } from '../data/samples.ts';

interface Generated {
  readonly title: string;
  /** Of an x from −1 to 1. */
  truth(x: number): number;
}

interface Measured {
  readonly title: string;
  readonly sample: SampleName;
  readonly columns: [x: string, y: string];
  readonly label: string;
  readonly dated: boolean;
}

const sources = {
  chirp: { title: 'Generated: chirp', truth: (x) => (1.1 - 0.45 * (x + 1)) * Math.sin(6.5 * (x + 1.2) ** 2) },
  sine: { title: 'Generated: sine', truth: (x) => Math.sin(Math.PI * x) },
  peak: { title: 'Generated: Runge’s peak', truth: (x) => 2 / (1 + 25 * x * x) },
  steps: { title: 'Generated: steps', truth: (x) => (x < -0.4 ? -0.8 : x < 0.3 ? 1 : 0) },
  co2: { title: 'CO₂ at Mauna Loa', sample: 'co2', columns: ['Date', 'CO2'], label: 'CO₂ (ppm)', dated: true },
  warming: {
    title: 'Global temperature',
    sample: 'warming',
    columns: ['year', 'temp'],
    label: 'Anomaly (°C)',
    dated: false,
  },
  seattle: {
    title: 'Seattle’s daily high',
    sample: 'weather',
    columns: ['date', 'temp_max'],
    label: 'Daily high (°C)',
    dated: true,
  },
} satisfies Record<string, Generated | Measured>;

export type SourceName = keyof typeof sources;
export const SOURCES: Record<SourceName, Generated | Measured> = sources;

export const BASES = {
  gaussian: 'Gaussians',
  polynomial: 'Polynomial',
  bspline: 'B-splines',
  sigmoid: 'Sigmoids',
  fourier: 'Fourier',
  smooth: 'Automatic smoother',
};

/** Those that take an M and an α. The smoother chooses its own. */
export type BasisName = Exclude<keyof typeof BASES, 'smooth'>;

/** Options that give m functions on [−1, 1]. Fourier functions come in pairs, so there an odd m is rounded up. */
export function basisOptions(name: BasisName, m: number): object {
  if (name === 'polynomial') return { degree: m };
  // A period longer than the range lets the curve's two ends differ.
  if (name === 'fourier') return { period: 2.2, harmonics: Math.ceil(m / 2) };
  return { count: m, domain: [-1, 1], ...(name === 'bspline' && m < 3 && { degree: m }) };
}
