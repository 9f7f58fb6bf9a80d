import {
  fitBayesianLinear,
  fitLinear,
  type LinearModel,
  leverage,
  predictIntervals,
  residuals,
  summarize,
  summarizeRobust,
} from '../../src/index.ts';
import type { Feature, Sample } from './feature.ts';

const NARROW: Feature['shape'] = [500_000, 16];
const WIDE: Feature['shape'] = [20_000, 256];

/** `triangles` counts the triangular or symmetric products that each row goes through. */
function onModel(
  name: string,
  shape: Feature['shape'],
  triangles: number,
  call: (model: LinearModel, sample: Sample) => unknown,
): Feature {
  return {
    name,
    shape,
    multiplyAdds: (rows, cols) => rows * cols * (1 + (triangles * cols) / 2),
    async prepare(sample) {
      const model = await fitLinear(sample.x, sample.y, sample.options);
      return () => call(model, sample);
    },
  };
}

export const inferenceFeatures: Feature[] = [
  {
    ...onModel('summarize', WIDE, 0, (model) => summarize(model)),
    multiplyAdds: (_, cols) => cols ** 3 / 6,
    bytes: () => 0,
  },
  onModel('residuals', NARROW, 0, (model, { x, y, options }) => residuals(model, x, y, options)),
  ...[NARROW, WIDE].flatMap((shape): Feature[] => [
    onModel('leverage', shape, 1, (model, { x, y, options }) => leverage(model, x, y, options)),
    onModel('summarizeRobust', shape, 2, (model, { x, y, options }) => summarizeRobust(model, x, y, options)),
    onModel('predictIntervals', shape, 1, (model, { x, options }) => predictIntervals(model, x, options)),
    {
      name: 'fitBayesianLinear',
      shape,
      multiplyAdds: (rows, cols) => (rows * cols * cols) / 2,
      prepare:
        ({ x, y, options }) =>
        () =>
          fitBayesianLinear(x, y, options),
    },
  ]),
];
