import { fitAll } from './fit.js';

self.onmessage = ({ data: backend }) =>
  fitAll(backend).then(
    (models) => self.postMessage({ models }),
    ({ code, message }) => self.postMessage({ error: { code, message } }),
  );
