// For a basis that only the host can evaluate: a `custom` one, or any at an x that is out of the shaders' reach.
import { convertedSection, layoutFrom, placesIn, type Section } from '../../rows/layout.js';
import { withWorkspace } from '../../simd/workspace.js';
import type { Design } from '../design.js';
import { Packer } from '../packer.js';
import type { Layouts } from './inputs.js';

/** Rows of [φ(x) | y | weight]. Those that do not count come last in each piece, with a weight of 0. */
export function evaluatedSection(design: Design): Section {
  const { features, data } = design;
  const targets = data.y?.cols ?? 0;
  const cols = features + targets + 1;
  const copyRows = (start: number, count: number, into: Float64Array, at: number) =>
    withWorkspace((space) => {
      const { stager, features: functions } = new Packer(space, { ...design, targets, width: cols, anchor: undefined });
      into.fill(0, at, at + count * cols);
      stager.confine(start, start + count);
      stager.read(count, (first, rows) => {
        const memory = space.f64;
        for (let row = first; row < first + rows; row++) {
          for (let j = 0; j < features; j++) into[at++] = memory[functions / 8 + row * features + j];
          for (let j = 0; j < targets; j++) into[at++] = memory[stager.y / 8 + row * targets + j];
          into[at++] = stager.weights ? memory[stager.weights / 8 + row] : 1;
        }
      });
    });
  return convertedSection({ rows: data.rows, cols, copyRows });
}

export function evaluatedLayouts({ features }: Design, section: Section): Layouts {
  const places = placesIn(section);
  const y = places.slice(features, -1);
  return {
    x: layoutFrom(places.slice(0, features)),
    ...(y.length > 0 && { y: layoutFrom(y) }),
    weights: layoutFrom(places.slice(-1)),
  };
}
