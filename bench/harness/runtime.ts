import type { Host, Reply, Request } from '../host/host.ts';

/** A fresh process or browser, running one host. */
export interface Connection {
  send(request: Request): Promise<Reply>;
  /** The processes whose memory belongs to the host. */
  processIds(): Promise<number[]>;
  close(): Promise<void>;
}

export interface Runtime {
  name: string;
  connect(): Promise<Connection>;
  close?(): Promise<void>;
}

export async function ask<Method extends keyof Host>(
  connection: Connection,
  method: Method,
  ...args: Parameters<Host[Method]>
): Promise<Awaited<ReturnType<Host[Method]>>> {
  const reply = await connection.send({ method, args });
  if ('error' in reply) throw new Error(reply.error);
  return reply.value as Awaited<ReturnType<Host[Method]>>;
}

export async function withConnection<T>(runtime: Runtime, use: (connection: Connection) => Promise<T>): Promise<T> {
  const connection = await runtime.connect();
  try {
    return await use(connection);
  } finally {
    await connection.close();
  }
}
