// Paused jobs resume one a task, so that events get through between any two slices however many jobs there are.
import { isWorkerd } from '../base/runtime.js';

/** Taken at once, before a test framework can replace it with one that never fires. */
const { setImmediate } = globalThis as { setImmediate?: (call: () => void) => void };

const waiting: (() => void)[] = [];

/** Unlike a timer, neither of these is delayed by 4 ms or throttled in a background tab. A channel costs Node more. */
function inNextTask(call: () => void): void {
  if (setImmediate) {
    setImmediate(call);
    return;
  }
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => {
    port1.close();
    call();
  };
  port2.postMessage(0);
}

function wakeFirst(): void {
  waiting.shift()?.();
  if (waiting.length > 0) inNextTask(wakeFirst);
}

export function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    // workerd cancels a request that waits only on another's task.
    if (isWorkerd) setTimeout(resolve, 0);
    else if (waiting.push(resolve) === 1) inNextTask(wakeFirst);
  });
}
