// What server-side rendering does: imports the library where there is no window, and must find nothing changed.
const touched = [];
for (const name of ['document', 'navigator', 'Worker', 'WebAssembly']) {
  const value = globalThis[name];
  Object.defineProperty(globalThis, name, {
    get() {
      touched.push(name);
      return value;
    },
  });
}
const before = Reflect.ownKeys(globalThis);
const { fitLinear } = await import('gramian');
await import('gramian/io');
const added = Reflect.ownKeys(globalThis).filter((name) => !before.includes(name));
console.log(JSON.stringify({ loaded: typeof fitLinear, added, touched }));
