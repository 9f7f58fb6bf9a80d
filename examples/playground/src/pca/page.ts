import { SAMPLES } from '../data/samples.ts';
import { Chart, COLOURS, GROUP_COLOURS } from '../ui/chart.ts';
import { div, el, note, showFigures } from '../ui/dom.ts';
import { count, digits } from '../ui/format.ts';
import { card, creditFor, layout, legend, type Page, shareButton, wide } from '../ui/layout.ts';
import { backendField, integers, roundCounts, Settings, scalingField, select, slider } from '../ui/settings.ts';
import { Status } from '../ui/status.ts';
import { Runner } from '../work/runner.ts';
import {
  climbMarks,
  directionMarks,
  drawAscent,
  drawLoadings,
  drawScores,
  drawScree,
  loadingsTable,
} from './charts.ts';
import { Player } from './player.ts';
import type { Analysis, AscentStep, PcaRequest } from './tasks.ts';

const DATA = { penguins: 'Palmer penguins', weather: 'Seattle’s weather', clusters: 'Generated: clusters' };
const FIELDS = {
  data: select('Data', DATA, 'penguins'),
  n: slider('Rows', roundCounts(100, 1e6), 2e5, count),
  columns: scalingField,
  angle: slider(
    'Starting angle of w',
    integers(1, 17).map((step) => 5 * step),
    85,
    (angle) => `${angle}°`,
  ),
  backend: backendField,
};
const METHOD =
  'Each step adds a little of the gradient (2/n)Xᵀ(Xw) to w and rescales it to length 1. The variance stops rising at the first component.';

export function pcaPage(): Page {
  const status = new Status();
  const runner = new Runner(status);
  const settings = new Settings('pca', FIELDS, update);
  const player = new Player();
  const charts = {
    scores: new Chart('Scores on the first two components, with the direction w', 'tall'),
    ascent: new Chart('The variance along w at each step', 'short'),
    scree: new Chart('Each component’s share of the variance', 'short'),
    loadings: new Chart('Each column’s loadings on the first two components', 'short'),
  };
  const [figures, ascentFigures] = ['figures large', 'figures'].map((className) => el('dl', { className }));
  const [groups, numbers, credit] = [div(''), div(''), note()];

  function update(): void {
    const { data, n, columns, angle, backend } = settings.values;
    const request = { data, n, backend, scale: columns === 'scaled' };
    settings.controls.n.hidden = data !== 'clusters';
    runner.run(async (call) => {
      const analysis = await call('analyse', request);
      show(analysis, request);
      animate(await call('ascend', { ...request, angle }), analysis);
    });
  }

  function show(analysis: Analysis, { data }: PcaRequest): void {
    const { cloud, columns, explainedVariance, loadings } = analysis;
    player.clear();
    ascentFigures.replaceChildren();
    drawScores(charts.scores, analysis);
    drawAscent(charts.ascent, [], analysis);
    drawScree(charts.scree, analysis);
    drawLoadings(charts.loadings, analysis);
    showFigures(figures, {
      Rows: count(cloud.count),
      Columns: String(columns.length),
      'First variance': digits(explainedVariance[0], 5),
      'Second variance': digits(explainedVariance[1], 5),
    });
    groups.replaceChildren(legend(analysis.groups.map((name, index) => [name, GROUP_COLOURS[index]])));
    numbers.replaceChildren(loadingsTable(columns, loadings));
    credit.replaceChildren(...creditFor(data === 'clusters' ? undefined : SAMPLES[data]));
    status.report(analysis.diagnostics, analysis.ms);
  }

  function animate(steps: AscentStep[], analysis: Analysis): void {
    drawAscent(charts.ascent, steps, analysis);
    player.load(steps.length, (step) => {
      const { along, variance } = steps[step];
      charts.scores.animate(directionMarks(steps[step], analysis));
      charts.ascent.animate(climbMarks(steps.slice(0, step + 1)));
      const angle = `${((180 / Math.PI) * Math.atan2(along[1], along[0])).toFixed(1)}°`;
      showFigures(ascentFigures, { Step: String(step), Angle: angle, 'Variance along w': digits(variance, 5) });
    });
  }

  const ascent = card('Gradient ascent', note(METHOD), ascentFigures, charts.ascent.element);
  const components = legend([
    ['Component 1', COLOURS.data],
    ['Component 2', COLOURS.held],
  ]);
  const element = layout({
    title: 'Principal components',
    intro: 'Watch gradient ascent turn a direction until it captures the most variance.',
    header: [settings.notice],
    controls: [...Object.values(settings.controls), shareButton()],
    status,
    results: [
      wide(div('pair', div('card lead', figures, charts.scores.element, player.element, groups, credit), ascent)),
      card('Scree plot', charts.scree.element),
      card(
        'Loadings',
        components,
        charts.loadings.element,
        el('details', {}, el('summary', {}, 'As a table'), numbers),
      ),
    ],
  });
  const leave = () => {
    runner.cancel();
    player.pause();
  };
  return { element, open: (query) => settings.load(query), leave };
}
