// WebAssembly as ASCII, in which its commonest bytes, from −4 to 85, take one character and the others two.
// That gzips an eighth smaller than hexadecimal, and a third smaller than base64, whose digits straddle the bytes.

const LEAST_BYTE = -4;
/** The character of the digit 0. The two characters after the last digit add one and two times the base. */
const ZERO = 35;
const BASE = 90;

export function toText(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => {
    const value = (byte - LEAST_BYTE) & 255;
    const prefix = value < BASE ? [] : [BASE - 1 + Math.floor(value / BASE)];
    return String.fromCharCode(...[...prefix, value % BASE].map((digit) => ZERO + digit));
  }).join('');
}

export function fromText(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length);
  let length = 0;
  for (let at = 0; at < text.length; at++) {
    let value = text.charCodeAt(at) - ZERO;
    if (value >= BASE) value = (value - BASE + 1) * BASE + text.charCodeAt(++at) - ZERO;
    bytes[length++] = value + LEAST_BYTE;
  }
  return bytes.subarray(0, length);
}
