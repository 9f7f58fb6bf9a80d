import type { Diagnostics } from 'gramian';
import type { Stage } from '../work/context.ts';
import { button, div, el, showFigures } from './dom.ts';
import { backendName, duration, roughly } from './format.ts';

export type Outcome = 'done' | 'cancelled' | 'failed';

/** The bar with the backend, time, error estimate and progress, and the results that it vouches for. */
export class Status {
  onCancel = () => {};
  onRetry = () => {};
  readonly results = div('results');
  private readonly figures = el('dl', { className: 'figures' });
  private readonly stage = el('span', { className: 'stage' });
  private readonly bar = el('progress', { ariaLabel: 'Progress' });
  private readonly message = el('p', { className: 'message', role: 'status' });
  private readonly cancel = button('Cancel', () => this.onCancel(), 'cancel');
  private readonly retry = button('Run again', () => this.onRetry(), 'retry');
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
  }

  begin(): void {
    const hadFocus = document.activeElement === this.retry;
    this.element.dataset.state = 'working';
    if (hadFocus) this.cancel.focus();
    this.results.dataset.stale = '';
    this.message.textContent = '';
  }

  progress({ label, fraction }: Stage): void {
    this.stage.textContent = label;
    if (fraction === undefined) this.bar.removeAttribute('value');
    else this.bar.value = fraction;
  }

  /** Says how the results now on the page were computed. */
  report({ backend, precision, errorEstimate, fallback }: Diagnostics, ms: number): void {
    this.show(`${backendName(backend)}${fallback ? ', then CPU' : ''} · ${precision}`, duration(ms), errorEstimate);
    this.message.textContent = fallback ? `Finished on the CPU. ${fallback}` : '';
  }

  show(backend: string, time: string, errorEstimate: number): void {
    showFigures(this.figures, { Backend: backend, Time: time, 'Error estimate': roughly(errorEstimate) });
    delete this.results.dataset.stale;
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

  private clear(): void {
    showFigures(this.figures, { Backend: '–', Time: '–', 'Error estimate': '–' });
  }
}
