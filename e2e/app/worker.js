import { report } from './fit.js';

self.onmessage = async ({ data: backend }) => self.postMessage(await report(backend));
