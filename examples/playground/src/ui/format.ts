export const count = (value: number) => value.toLocaleString('en-US');

export function digits(value: number | null, precision = 4): string {
  if (value === null) return '–';
  const size = Math.abs(value);
  if (size > 0 && (size < 1e-4 || size >= 1e9)) return value.toExponential(precision - 1);
  return size >= 10 ** precision ? value.toFixed(0) : value.toPrecision(precision);
}

const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 15 });

/** An axis label, such as 250K, with every digit that tells it from its neighbours. */
export function tick(value: number | string): string {
  if (typeof value === 'string') return value;
  const [size, rounded] = [Math.abs(value), Number(value.toPrecision(15))];
  const extreme = size > 0 && (size < 1e-3 || size >= 1e15);
  const [plain, compact] = [extreme ? rounded.toExponential() : String(rounded), COMPACT.format(value)];
  return (size >= 1e4 && compact.length < plain.length ? compact : plain).replace('-', '−');
}

export const roughly = (error: number) => (error === 0 ? '0' : error.toExponential(1));

export const percent = (share: number) => `${(100 * share).toFixed(1)}%`;

export const duration = (ms: number) =>
  ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`;

export const backendName = (backend: 'cpu' | 'webgpu') => (backend === 'cpu' ? 'CPU' : 'WebGPU');
