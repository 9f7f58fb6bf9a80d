// A worker's whole program. The build inlines it as a string, with a copy of all that it imports.
import type { Table } from '../../../rows/table.js';
import { kernelModules } from '../../../simd/kernels.js';
import { Workspace } from '../../../simd/workspace.js';
import { Share } from '../accumulators/share.js';
import { type Chunk, type Reply, type Request, TABLES } from './messages.js';

/** Declared by the line that `spawn` puts in front. */
declare const port: {
  onmessage(event: { data: Request }): void;
  postMessage(reply: Reply, transfer?: unknown[]): void;
};

let space: Workspace;
let share: Share;
let chunk: Chunk;

function readFromChunks(table: Table, name: (typeof TABLES)[number]): void {
  table.copyRows = (start, count, into, at) => {
    const first = (start - chunk.start) * table.cols;
    into.set((chunk.tables[name] as Float64Array).subarray(first, first + count * table.cols), at);
  };
}

function serve(request: Request): void {
  if (request.kind === 'start') {
    kernelModules(request.kernels);
    port.postMessage({ kind: 'ready' });
  } else if (request.kind === 'open') {
    const { design, summation } = request;
    for (const name of TABLES) if (design.data[name]) readFromChunks(design.data[name], name);
    space = Workspace.borrow();
    share = new Share(space, design, summation);
  } else if (request.kind === 'add') {
    chunk = request.chunk;
    share.assign(chunk.start, chunk.end, chunk.output);
    while (share.addNext());
    port.postMessage({ kind: 'added', start: chunk.start, output: chunk.output }, [chunk.buffer]);
  } else {
    const subtotal = share.subtotal();
    space.release();
    port.postMessage({ kind: 'closed', subtotal }, [subtotal.totals.buffer]);
  }
}

port.onmessage = ({ data }) => {
  try {
    serve(data);
  } catch {
    // The calling thread does the pass again, and so finds the first fault in the rows, if that is the cause.
    port.postMessage({ kind: 'failed' });
  }
};
