import { drawScores, drawScree, loadingsTable } from '../../pca/charts.ts';
import { Chart, COLOURS, GROUP_COLOURS } from '../../ui/chart.ts';
import { div, el, note, showFigures } from '../../ui/dom.ts';
import { count, digits } from '../../ui/format.ts';
import { card, legend, wide } from '../../ui/layout.ts';
import { type Analysis, exportCard, list, programFor, sampleNote } from '../analysis.ts';
import { flawOf, type Roles } from '../columns.ts';
import type { FileRequest } from '../rows.ts';
import type { FileComponents } from './tasks.ts';

/** From low to high, and ever lighter. */
const RANGE_COLOURS = ['#6a5cff', '#3f9bff', '#2fd0d0', '#5be37f', '#c8e84a', '#fff3a8'];

const ROLES: Roles = {
  targetLabel: 'Colour by',
  featuresLabel: 'Components of',
  predicts: false,
  canBeTarget: ({ kind }) => kind !== 'unreadable' && kind !== 'vector',
  likelyTarget: (columns) => columns.findLast((column) => column.kind === 'text' && !flawOf(column)),
  bar: ({ kind }) => (kind === 'text' ? 'text' : undefined),
  lack: (features) => (features < 2 ? 'Choose at least two columns of numbers.' : undefined),
};

function swatchesOf({ labels, ordered, hasRest }: FileComponents['legend']): [label: string, colour: string][] {
  const colourOf = (group: number) =>
    ordered
      ? RANGE_COLOURS[Math.round((group * (RANGE_COLOURS.length - 1)) / (labels.length - 1))]
      : GROUP_COLOURS[group];
  const swatches = labels.map((label, group): [string, string] => [label, colourOf(group)]);
  return hasRest ? [...swatches, [ordered ? 'Missing' : 'Other or missing', COLOURS.faint]] : swatches;
}

/** The scores, coloured by a column, with the scree plot, loadings, saved model and code. */
export function pcaAnalysis(): Analysis {
  const figures = el('dl', { className: 'figures large' });
  const [key, loadings, notes, exported] = [div(''), div(''), note(), exportCard()];
  const charts = {
    scores: new Chart('Scores on the first two components', 'tall'),
    scree: new Chart('Each component’s share of the variance', 'short'),
  };

  function show(pca: FileComponents, request: FileRequest): void {
    const { components, scale } = pca.options;
    showFigures(figures, {
      'Rows fitted': count(pca.count),
      'Rows dropped': count(pca.diagnostics.droppedRows),
      'First variance': digits(pca.explainedVariance[0], 5),
      'Second variance': digits(pca.explainedVariance[1], 5),
    });
    const swatches = swatchesOf(pca.legend);
    drawScores(charts.scores, pca, request.target ? swatches.map(([, colour]) => colour) : undefined);
    drawScree(charts.scree, pca);
    key.replaceChildren(legend(swatches));
    notes.textContent = sampleNote(pca.cloud.count, pca.count);
    loadings.replaceChildren(loadingsTable(pca.featureNames, pca.loadings));
    const program = programFor(request, {
      imports: ['fitPca'],
      options: [`features: ${list(request.features)}`, `components: ${components}`, scale && 'scale: true'],
      printed: 'model.explainedVariance, model.loadings',
    });
    exported.show(program, pca.saved);
  }

  return {
    roles: ROLES,
    settings: ['columns'],
    sampleQuery: 'analysis=pca&sample=weather&target=5&features=1.2.3.4',
    elements: [
      wide(div('card lead', figures, charts.scores.element, key, notes)),
      card('Scree plot', charts.scree.element),
      card('Loadings', loadings),
      exported.element,
    ],
    async run(call, request) {
      const pca = await call('analyseFile', request);
      return { ...pca, show: () => show(pca, request) };
    },
  };
}
