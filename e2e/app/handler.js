// A Cloudflare Worker. Every job starts inside the handler.
import { fitLinear } from 'gramian';
import { openTable } from 'gramian/io';
import { report } from './fit.js';
import { reportLarge } from './large.js';

async function fitPosted({ body }) {
  const model = await fitLinear(openTable(body), { target: 'time', features: ['whole'], missing: 'drop' });
  return JSON.stringify([...model.coefficients]);
}

export default {
  async fetch(request) {
    if (request.method === 'POST') return new Response(await fitPosted(request));
    return new Response(await (request.url.endsWith('/large') ? reportLarge() : report('auto')));
  },
};
