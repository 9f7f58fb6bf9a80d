import { button, div, el } from '../ui/dom.ts';

const FRAME_MS = 90;

/** Play, pause and a slider, for a run of frames. */
export class Player {
  private readonly toggle = button('Play', () => (this.timer ? this.pause() : this.play()), 'primary');
  private readonly slider = el('input', { type: 'range', min: '0', ariaLabel: 'Step' });
  readonly element = div('player', this.toggle, this.slider);
  private timer?: ReturnType<typeof setInterval>;
  private frames = 0;
  private draw = (_frame: number) => {};

  constructor() {
    this.slider.oninput = () => {
      this.pause();
      this.seek(this.slider.valueAsNumber);
    };
    this.clear();
  }

  clear(): void {
    this.pause();
    this.toggle.disabled = this.slider.disabled = true;
  }

  load(frames: number, draw: (frame: number) => void): void {
    [this.frames, this.draw] = [frames, draw];
    this.slider.max = String(frames - 1);
    this.toggle.disabled = this.slider.disabled = false;
    this.seek(0);
    if (!matchMedia('(prefers-reduced-motion: reduce)').matches) this.play();
  }

  pause(): void {
    clearInterval(this.timer);
    this.timer = undefined;
    this.toggle.textContent = 'Play';
  }

  private play(): void {
    const isOver = () => this.slider.valueAsNumber >= this.frames - 1;
    this.pause();
    if (isOver()) this.seek(0);
    this.toggle.textContent = 'Pause';
    this.timer = setInterval(() => (isOver() ? this.pause() : this.seek(this.slider.valueAsNumber + 1)), FRAME_MS);
  }

  private seek(frame: number): void {
    this.slider.valueAsNumber = frame;
    this.slider.style.setProperty('--filled', String(frame / Math.max(this.frames - 1, 1)));
    this.draw(frame);
  }
}
