import { SAMPLES } from '../data/samples.ts';
import { Chart, COLOURS } from '../ui/chart.ts';
import { div, el, showFigures } from '../ui/dom.ts';
import { count, digits } from '../ui/format.ts';
import { card, creditFor, layout, legend, type Page, shareButton, wide } from '../ui/layout.ts';
import { alphaField, backendField, integers, roundCounts, Settings, select, slider } from '../ui/settings.ts';
import { Status } from '../ui/status.ts';
import { type Call, Runner } from '../work/runner.ts';
import { drawErrors, drawFit, drawResiduals } from './charts.ts';
import { BASES, SOURCES } from './choices.ts';
import type { CurveFit, CurveRequest, Errors } from './tasks.ts';

const MOST_FUNCTIONS = 64;
const SWEPT = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, MOST_FUNCTIONS];
const PRESETS = {
  'Ten million points': 'n=10000000',
  Overfitting: 'data=sine&n=20&basis=polynomial&m=13',
  'Ridge to the rescue': 'data=sine&n=20&basis=polynomial&m=13&alpha=0.01',
  'Gibbs ringing': 'data=steps&noise=0.05&n=100000&basis=fourier&m=40',
  'No settings': 'data=peak&n=500&basis=smooth',
  'Global warming': 'data=warming&basis=bspline&m=8',
};
const FIELDS = {
  data: select('Data', SOURCES, 'chirp'),
  n: slider('Points', roundCounts(20, 1e7), 1e6, count),
  noise: slider(
    'Noise',
    integers(1, 20).map((step) => step / 20),
    0.25,
    (value) => value.toFixed(2),
  ),
  seed: slider('Seed', integers(1, 99), 1),
  basis: select('Basis', BASES, 'gaussian'),
  m: slider('Basis functions M', integers(1, MOST_FUNCTIONS), 32),
  alpha: alphaField,
  backend: backendField,
};

function intervalKind({ basis, alpha }: CurveRequest): string {
  if (basis === 'smooth') return 'of the smoother’s posterior';
  return alpha > 0 ? 'of the Bayesian posterior whose mean is this ridge fit' : 'from Student’s t';
}

/** A smoother that uses more than this share of its functions is held back by their number. */
const NEARLY_ALL = 0.9;

function limitOf({ diagnostics: { rank }, errors: { m }, effectiveParameters = 0 }: CurveFit, request: CurveRequest) {
  if (request.basis !== 'smooth') return rank < m ? `These points determine only ${rank} of the ${m} functions.` : '';
  return effectiveParameters > NEARLY_ALL * m
    ? `The smoother uses nearly all of its ${m} splines, so it may miss finer detail.`
    : '';
}

function notesOn(fit: CurveFit, request: CurveRequest): string {
  const { bands } = fit;
  return [
    typeof bands === 'string'
      ? `No intervals: ${bands}`
      : `95% intervals ${intervalKind(request)}: shaded for the curve, and dashed for a new point.`,
    limitOf(fit, request),
    '',
  ].join(' ');
}

function middleInterval({ bands }: CurveFit): string {
  return typeof bands === 'string' ? '–' : `±${digits(bands.confidence[bands.confidence.length >> 1], 3)}`;
}

export function curvePage(): Page {
  const status = new Status();
  const runner = new Runner(status);
  const settings = new Settings('curve', FIELDS, update);
  const charts = {
    fit: new Chart('The points, the fitted curve and its intervals', 'tall'),
    residuals: new Chart('Residuals against x', 'short'),
    errors: new Chart('Training and validation error against the number of basis functions', 'short'),
  };
  const figures = el('dl', { className: 'figures large' });
  const [notes, residualNote] = ['note', 'note aside'].map((className) => el('p', { className }));
  const residualCard = card('Residuals', residualNote, charts.residuals.element);
  const errorKey = legend([
    ['Training', COLOURS.data],
    ['Validation', COLOURS.held],
  ]);
  const errorCard = card('Error against M', errorKey, charts.errors.element);
  let sweep = { key: '', errors: new Map<number, Errors | null>() };

  function update(): void {
    const request = settings.values;
    for (const name of ['n', 'noise', 'seed'] as const) controls[name].hidden = 'sample' in SOURCES[request.data];
    const isSmooth = request.basis === 'smooth';
    for (const each of [controls.m, controls.alpha, errorCard]) each.hidden = isSmooth;
    residualCard.classList.toggle('wide', isSmooth);
    runner.run(async (call) => {
      const fit = await call('fitCurve', request);
      show(fit, request);
      if (!isSmooth) await traceErrors(call, request, fit.errors);
    });
  }

  function show(fit: CurveFit, request: CurveRequest): void {
    const source = SOURCES[request.data];
    const measured = 'sample' in source ? source : undefined;
    drawFit(charts.fit, fit, measured?.label);
    drawResiduals(charts.residuals, fit, measured?.label);
    showFigures(figures, {
      'Points fitted': count(fit.fitted),
      'Held out': count(fit.cloud.count - fit.fitted),
      ...(request.basis === 'smooth'
        ? { 'Effective parameters': digits(fit.effectiveParameters ?? null, 3) }
        : { Functions: String(fit.errors.m) }),
      'R²': fit.r2.toFixed(4),
      'Training error': digits(fit.errors.training),
      'Validation error': digits(fit.errors.validation),
      'Interval, mid-range': middleInterval(fit),
    });
    notes.replaceChildren(notesOn(fit, request), ...creditFor(measured && SAMPLES[measured.sample]));
    residualNote.textContent = fit.cloud.dots ? 'Held-out points are pink.' : 'Of the held-out points.';
    status.report(fit.diagnostics, fit.ms);
  }

  /** Fills in the error curves a fit at a time. What is known stays while only M changes. */
  async function traceErrors(call: Call, request: CurveRequest, current: Errors): Promise<void> {
    const key = JSON.stringify({ ...request, m: 0 });
    if (key !== sweep.key) sweep = { key, errors: new Map() };
    const { errors } = sweep;
    const draw = () =>
      drawErrors(
        charts.errors,
        [...errors.values()].filter((each) => each !== null),
        current,
        MOST_FUNCTIONS,
      );
    errors.set(request.m, current);
    draw();
    for (const m of SWEPT.filter((m) => !errors.has(m))) {
      errors.set(m, await call('curveErrors', { ...request, m }));
      draw();
    }
  }

  const { controls } = settings;
  const presets = div('presets', el('h2', {}, 'Try'));
  // On a phone this brings the chart below them into sight.
  const onclick = () => presets.scrollIntoView();
  for (const [label, query] of Object.entries(PRESETS))
    presets.append(el('a', { href: `#curve?${query}`, onclick }, label));
  const element = layout({
    title: 'Curve fitting',
    intro: 'Least squares on up to ten million points, refitted in your browser as you drag.',
    header: [presets, settings.notice],
    controls: [...Object.values(controls), shareButton()],
    status,
    results: [wide(div('card lead', figures, charts.fit.element, notes)), residualCard, errorCard],
  });
  return { element, open: (query) => settings.load(query), leave: () => runner.cancel() };
}
