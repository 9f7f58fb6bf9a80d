export const count = (value: number) => value.toLocaleString('en-US');

export function digits(value: number | null, precision = 4): string {
  if (value === null) return '–';
  const size = Math.abs(value);
  if (size > 0 && (size < 1e-4 || size >= 1e9)) return value.toExponential(precision - 1);
  return size >= 10 ** precision ? value.toFixed(0) : value.toPrecision(precision);
}

export const roughly = (error: number) => (error === 0 ? '0' : error.toExponential(1));

export const percent = (share: number) => `${(100 * share).toFixed(1)}%`;

export const duration = (ms: number) =>
  ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`;

export const backendName = (backend: 'cpu' | 'webgpu') => (backend === 'cpu' ? 'CPU' : 'WebGPU');
