// Makes a basis, Moments and a model with the whole package, and gives their clones to a bundle of a part of it.
import { accumulate, fitLinear, polynomial } from 'gramian';

const x = [0, 1, 2, 3, 4];
// 1 + 2x + 3x², and residuals that are orthogonal to it.
const y = [-1, 2, 0, -2, 1].map((residual, i) => 1 + 2 * i + 3 * i * i + residual);
const basis = polynomial({ degree: 2 });
const [moments, model] = [await accumulate(x, y, { basis }), await fitLinear(x, y, { basis })];

await import(process.argv[2]);
try {
  console.log(JSON.stringify([...(await globalThis.use(structuredClone({ x, y, basis, moments, model })))]));
} catch ({ code, message }) {
  console.log(JSON.stringify({ code, message }));
}
