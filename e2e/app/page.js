import { load } from 'gramian';
import { report } from './fit.js';
import { reportLarge } from './large.js';

/** The models cross back as structured clones. */
async function fitInWorker(backend) {
  const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
  worker.postMessage(backend);
  const { models, error } = await new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = reject;
  });
  if (error) throw error;
  return Object.fromEntries(Object.entries(models).map(([name, clone]) => [name, load(clone)]));
}

const query = new URLSearchParams(location.search);
const fitModels = query.get('thread') === 'worker' ? fitInWorker : undefined;
(query.has('large') ? reportLarge() : report(query.get('backend'), fitModels)).then((text) => {
  document.querySelector('output').textContent = text;
  console.log(`${location.search} gave ${text}`);
});
