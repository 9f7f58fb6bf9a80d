import { bases } from './bases.ts';
import { groups } from './groups.ts';
import { inference } from './inference.ts';
import { inputs } from './inputs.ts';
import { models } from './models.ts';
import { workloads } from './workloads.ts';

export const SECTIONS = { workloads, inputs, bases, models, inference, groups };
export const JOBS = Object.values(SECTIONS).flat();
