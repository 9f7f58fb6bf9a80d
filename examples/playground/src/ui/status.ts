import type { Diagnostics } from 'gramian';
import type { Stage } from '../work/context.ts';
import { button, div, el, showFigures } from './dom.ts';
import { backendName, duration, roughly } from './format.ts';

export type Outcome = 'done' | 'cancelled' | 'failed';

/** Cancel and Run again take each other's place, so the second click of a pair would undo the first. */
const once = (act: () => void) => (event: MouseEvent) => event.detail > 1 || act();

/** The bar with the backend, time, error estimate and progress, and the results that it vouches for. */
export class Status {
  onCancel = () => {};
  onRetry = () => {};
  private offered?: () => void;
  readonly results = div('results');
  private readonly figures = el('dl', { className: 'figures' });
  private readonly stage = el('span', { className: 'stage' });
  private readonly bar = el('progress', { ariaLabel: 'Progress' });
  private readonly message = el('p', { className: 'message', role: 'status' });
  private readonly cancel = button(
    'Cancel',
    once(() => this.onCancel()),
    'cancel',
  );
  private readonly retry = button(
    'Run again',
    once(() => (this.offered ?? this.onRetry)()),
    'retry',
  );
  readonly element = el(
    'section',
    { className: 'status', ariaLabel: 'Status' },
    this.figures,
    div('activity', this.stage, this.bar, this.cancel),
    this.retry,
    this.message,
  );

  constructor() {
    this.clear();
    // The bar sticks to the top, and whatever takes the focus must scroll clear of it.
    new ResizeObserver(() => {
      const { isConnected, offsetHeight } = this.element;
      if (isConnected) document.documentElement.style.scrollPaddingTop = `${offsetHeight + 16}px`;
    }).observe(this.element);
  }

  /** As it was before any work. */
  reset(): void {
    delete this.element.dataset.state;
    this.message.textContent = '';
    this.clear();
  }

  begin(): void {
    const hadFocus = document.activeElement === this.retry;
    this.element.dataset.state = 'working';
    if (hadFocus) this.cancel.focus();
    this.offer('Run again');
    this.markStale(true);
    this.message.textContent = '';
  }

  /** Puts another action in the place of Run again, until work next begins. */
  offer(label: string, action?: () => void): void {
    this.retry.textContent = label;
    this.offered = action;
  }

  progress({ label, fraction }: Stage): void {
    this.stage.textContent = label;
    if (fraction === undefined) this.bar.removeAttribute('value');
    else this.bar.value = fraction;
  }

  /** Says how the results now on the page were computed. */
  report({ backend, precision, errorEstimate, fallback }: Diagnostics, ms: number): void {
    this.show(`${backendName(backend)}${fallback ? ', then CPU' : ''} · ${precision}`, duration(ms), errorEstimate);
    this.message.textContent = fallback ?? '';
  }

  show(backend: string, time: string, errorEstimate: number): void {
    showFigures(this.figures, { Backend: backend, Time: time, 'Error estimate': roughly(errorEstimate) });
    this.markStale(false);
    this.results.inert = false;
  }

  end(outcome: Outcome, message?: string): void {
    const hadFocus = document.activeElement === this.cancel;
    this.element.dataset.state = outcome;
    if (message) this.message.textContent = message;
    if (hadFocus) this.retry.focus();
    if (outcome === 'done' || !('stale' in this.results.dataset)) return;
    // What is left on the page belongs to other settings.
    this.results.inert = true;
    this.clear();
  }

  /** Results of other settings may stay in view while they are replaced, but cannot be saved or copied. */
  private markStale(stale: boolean): void {
    this.results.toggleAttribute('data-stale', stale);
    for (const group of this.results.querySelectorAll('fieldset')) group.disabled = stale;
  }

  private clear(): void {
    showFigures(this.figures, { Backend: '–', Time: '–', 'Error estimate': '–' });
  }
}
