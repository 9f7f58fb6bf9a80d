// Fashion-MNIST (Xiao, Rasul and Vollgraf, Zalando Research; MIT licence), as Debian packages it.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

const HEADER_BYTES = 16;

export const FASHION_MNIST_HINT =
  "Install Debian's dataset-fashion-mnist, or set FASHION_MNIST_DIR to a folder with train-images-idx3-ubyte.gz.";

function trainingImagesPath(): string {
  return join(process.env.FASHION_MNIST_DIR ?? '/usr/share/datasets/fashion-mnist', 'train-images-idx3-ubyte.gz');
}

export function hasFashionMnist(): boolean {
  return existsSync(trainingImagesPath());
}

/** The first `rows` of the 60,000 training images, each a row of 784 pixels from 0 to 255. */
export function loadFashionMnist(rows = 60_000): { data: Uint8Array; rows: number; cols: number } {
  if (!hasFashionMnist()) throw new Error(`Fashion-MNIST was not found. ${FASHION_MNIST_HINT}`);
  const file = gunzipSync(readFileSync(trainingImagesPath()));
  const cols = file.readUInt32BE(8) * file.readUInt32BE(12);
  return { data: new Uint8Array(file.subarray(HEADER_BYTES, HEADER_BYTES + rows * cols)), rows, cols };
}
