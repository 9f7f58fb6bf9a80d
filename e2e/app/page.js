import { report } from './fit.js';

function reportFromWorker(backend) {
  const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
  worker.postMessage(backend);
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = reject;
  });
}

const query = new URLSearchParams(location.search);
const run = query.get('thread') === 'worker' ? reportFromWorker : report;
run(query.get('backend')).then((text) => {
  document.querySelector('output').textContent = text;
});
