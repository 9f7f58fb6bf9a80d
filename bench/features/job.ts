import type { SmoothModel } from 'gramian';
import type { Matrix } from '../linalg/dense.ts';
import type { Random } from '../problems/random.ts';

/** The rows that gramian and its peers all get. */
export interface Data {
  x: Matrix;
  y: Float64Array;
  /** Columns of whole numbers, which stand for levels or keys. */
  codes?: Matrix;
}

export type Shape = [rows: number, cols: number];
export type DataMaker = (random: Random, ...shape: Shape) => Data;
export type Numbers = ArrayLike<number> | { data: ArrayLike<number> };

/** Code for peers.py or peers.R, in which the fields of the Data and of `share` are variables. */
export interface Peer {
  language: 'python' | 'r';
  name: string;
  /** The timed expression. It gives the numbers to compare, or a function that finds them off the clock. */
  call: string;
  setup: string;
}

export interface Job<Ready = unknown, Result = unknown> {
  /** What the command line selects it by. */
  id: string;
  title: string;
  data: DataMaker;
  shape: Shape;
  /** Off the clock. */
  prepare?(data: Data): Ready | Promise<Ready>;
  call(data: Data, ready: Ready): Result | Promise<Result>;
  /** The numbers to compare. The default is the result's coefficients, or else the result. */
  answer?(result: Result, data: Data): Numbers | Promise<Numbers>;
  /** What gramian chose, and a peer needs in order to do the same job. */
  share?(result: Result): Record<string, number | number[]>;
  /** For a job that is held to the cores' peak. */
  multiplyAdds?(...shape: Shape): number;
  peers: Peer[];
}

/** Infers the types that pass between a job's own functions. */
export const job = <Ready, Result>(fields: Job<Ready, Result>): Job => fields;

export const python = (name: string, call: string, setup = ''): Peer => ({ language: 'python', name, call, setup });
export const r = (name: string, call: string, setup = ''): Peer => ({ language: 'r', name, call, setup });

/** The `share` of a smooth, for `smooth_model` in peers.R. At mgcv's own knots the curves agree to under 3 digits. */
export function knotsOf({ basis }: SmoothModel): Record<string, number[]> {
  const parts = basis.kind === 'join' ? basis.parts.map((part) => part.basis) : [basis];
  return Object.fromEntries(parts.map((part, j) => [`X${j + 1}`, ('knots' in part ? part.knots : []) as number[]]));
}
