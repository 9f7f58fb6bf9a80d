import { accumulate, fitLinear, load, type Saved, save } from '../../src/index.ts';
import type { Feature, Sample } from './feature.ts';

function savingAndLoading(name: string, cols: number, make: (sample: Sample) => Promise<Saved>): Feature[] {
  const common = {
    shape: [5000, cols] as Feature['shape'],
    multiplyAdds: () => 0,
    bytes: (_: number, width: number) => 16 * width * width,
  };
  return [
    {
      ...common,
      name: `save, ${name}`,
      async prepare(sample) {
        const result = await make(sample);
        return () => save(result);
      },
    },
    {
      ...common,
      name: `load, ${name}`,
      async prepare(sample) {
        const text = save(await make(sample));
        return () => load(text);
      },
    },
  ];
}

export const savingFeatures: Feature[] = [
  ...savingAndLoading('a linear model', 8, ({ x, y, options }) => fitLinear(x, y, options)),
  ...savingAndLoading('Moments', 784, ({ x, options }) => accumulate(x, options)),
];
