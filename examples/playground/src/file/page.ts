import { SAMPLES } from '../data/samples.ts';
import { div, el, note } from '../ui/dom.ts';
import { creditFor, layout, type Page, wide } from '../ui/layout.ts';
import { alphaField, backendField, integers, Settings, scalingField, select, slider } from '../ui/settings.ts';
import { Status } from '../ui/status.ts';
import { Failure, faultOf } from '../work/failure.ts';
import { type Call, Runner } from '../work/runner.ts';
import { logisticAnalysis } from './logistic/results.ts';
import { OpenedFile } from './opened.ts';
import { pcaAnalysis } from './pca/results.ts';
import { regressionAnalysis } from './regression/results.ts';

const FIELDS = {
  analysis: select(
    'Analysis',
    { linear: 'Linear regression', logistic: 'Logistic regression', pca: 'Principal components' },
    'linear',
  ),
  degree: slider('Polynomial degree', integers(1, 5), 1),
  alpha: alphaField,
  columns: scalingField,
  missing: select('Rows with a missing value', { drop: 'Leave them out', error: 'Stop and name the row' }, 'drop'),
  backend: backendField,
};
const INVITATION = 'Drop a CSV, JSON, Parquet or Arrow file';

export function filePage(): Page {
  const status = new Status();
  const runner = new Runner(status);
  const settings = new Settings('file', FIELDS, update);
  const analyses = { linear: regressionAnalysis(), logistic: logisticAnalysis(), pca: pcaAnalysis() };
  const input = el('input', { type: 'file' });
  const [title, credit] = [el('strong'), note()];
  const [pickerSlot, optionsSlot] = [div('slot'), div('slot')];
  const leftOut = el('p', { className: 'note wide lead' });
  /** The visitor's file is kept while the sample is shown. */
  let [own, shown]: (OpenedFile | undefined)[] = [];
  let latest: object | undefined;

  /** Shows the controls of this file and analysis, and hides the results of any other. */
  function arrange(): void {
    const analysis = analyses[settings.values.analysis];
    for (const name of Object.values(analyses).flatMap((each) => each.settings))
      settings.controls[name as keyof typeof FIELDS].hidden = !analysis.settings.includes(name);
    sample.href = `#file?${analysis.sampleQuery}`;
    const picker = shown?.pickerFor(analysis.roles).element;
    if (picker && picker.parentNode === pickerSlot) return;
    pickerSlot.replaceChildren(...(shown && picker ? [picker, shown.faults] : []));
    optionsSlot.replaceChildren(...(shown ? [shown.options.element] : []));
    status.results.replaceChildren();
    const file = shown?.file;
    title.textContent = file === 'sample' ? 'Seattle’s weather, 2012 to 2015' : (file?.name ?? INVITATION);
    credit.replaceChildren(...creditFor(file === 'sample' ? SAMPLES.weather : undefined));
    zone.classList.toggle('filled', !!file);
  }

  function update(): void {
    arrange();
    const [opened, values, self] = [shown, settings.values, {}];
    latest = self;
    if (!opened) {
      runner.cancel();
      status.reset();
      return;
    }
    const analysis = analyses[values.analysis];
    const picker = opened.pickerFor(analysis.roles);
    const work = async (call: Call) => {
      const { source, columns } = await opened.inspect(call);
      if (latest !== self) return;
      picker.load(columns);
      rememberColumns(picker.places);
      const result = await analysis.run(call, { ...source, ...picker.choice(), ...values });
      if (latest !== self) return;
      if (!analysis.elements[0].isConnected) status.results.replaceChildren(leftOut, ...analysis.elements);
      leftOut.textContent = picker.leftOut;
      result.show();
      status.report(result.diagnostics, result.ms);
    };
    const requireUnchanged = async () => {
      if (!(await opened.hasChanged()) || latest !== self) return;
      status.offer('Choose it again', () => input.click());
      throw new Failure(
        `${title.textContent} has changed or moved since it was chosen, so the browser needs it again.`,
      );
    };
    runner.run(async (call) => {
      await requireUnchanged();
      await work(call).catch(async (error) => {
        await requireUnchanged();
        throw new Failure({ ...faultOf(error), message: opened.options.explain(faultOf(error)) });
      });
    });
  }

  function rememberColumns(places = {}): void {
    settings.extra = shown?.file === 'sample' ? { sample: 'weather', ...places } : {};
    settings.writeUrl();
  }

  async function take(file: File | undefined): Promise<void> {
    zone.classList.remove('over');
    if (!file) return;
    // Choosing the same file again, once it has been mended, must count as a change.
    input.value = '';
    status.begin();
    // Options for one file could misread another.
    if (own && (own.file as File).name === file.name && (await own.hasChanged())) own.renew(file);
    else own = new OpenedFile(file, update);
    shown = own;
    rememberColumns();
    update();
  }

  const sample = el('a', { className: 'button' }, 'Try a sample');
  const choose = el('label', { className: 'button primary' }, 'Choose a file', input);
  const zone = div('drop', title, div('actions', choose, sample), credit);
  input.onchange = () => take(input.files?.[0]);

  const { analysis: analysisControl, ...otherControls } = settings.controls;
  const element = layout({
    title: 'Your file',
    intro:
      'A regression, logistic fit or PCA of your own data. The file is read on this device, and nothing leaves the browser.',
    // Outside the results, which are disabled after a failure.
    header: [settings.notice, zone],
    controls: [wide(analysisControl), pickerSlot, ...Object.values(otherControls), optionsSlot],
    status,
    results: [],
  });
  element.ondragover = () => zone.classList.add('over');
  element.ondragleave = () => zone.classList.remove('over');
  element.ondrop = ({ dataTransfer }) => take(dataTransfer?.files[0]);

  function open(query: URLSearchParams): void {
    const linked = [...query].filter(([name]) => ['sample', 'target', 'features'].includes(name));
    settings.extra = query.has('sample') ? Object.fromEntries(linked) : {};
    shown = query.has('sample') ? new OpenedFile('sample', update, settings.extra) : own;
    settings.load(query);
  }
  return { element, open, leave: () => runner.cancel() };
}
