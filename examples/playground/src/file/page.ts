import { fetchSample, SAMPLES } from '../data/samples.ts';
import { div, el } from '../ui/dom.ts';
import { creditFor, layout, type Page } from '../ui/layout.ts';
import { alphaField, backendField, integers, Settings, select, slider } from '../ui/settings.ts';
import { Status } from '../ui/status.ts';
import { type Call, Runner } from '../work/runner.ts';
import { ColumnPicker } from './columns.ts';
import { ReadingOptions } from './reading.ts';
import { FileResults } from './results.ts';

const FIELDS = {
  degree: slider('Polynomial degree', integers(1, 5), 1),
  alpha: alphaField,
  missing: select('Rows with a missing value', { drop: 'Leave them out', error: 'Stop and name the row' }, 'drop'),
  backend: backendField,
};
const SAMPLE_LINK = '#file?sample=weather&target=2&features=1.3.4.5';

export function filePage(): Page {
  const status = new Status();
  const runner = new Runner(status);
  const settings = new Settings('file', FIELDS, update);
  const results = new FileResults();
  const picker = new ColumnPicker(() => {
    rememberColumns();
    update();
  });
  const input = el('input', { type: 'file' });
  const options = new ReadingOptions(update);
  const [title, credit] = [el('strong', {}, 'Drop a CSV, Parquet or Arrow file'), el('p', { className: 'note' })];
  /** `places` is a link's choice of columns, and `read` the options that the picker's columns were read with. */
  let source: { file: File | 'sample'; places?: Record<string, string>; read?: string } | undefined;

  function rememberColumns(): void {
    settings.extra = source?.file === 'sample' ? { sample: 'weather', ...picker.places } : {};
    settings.writeUrl();
  }

  function update(): void {
    const current = source;
    if (!current) return;
    const [reading, { degree, alpha, missing, backend }] = [options.values, settings.values];
    const work = async (call: Call) => {
      const file = current.file === 'sample' ? await fetchSample('weather') : current.file;
      if (current.read !== JSON.stringify(reading)) {
        const columns = await call('inspectFile', { file, reading });
        if (current !== source) return;
        picker.load(columns, current.places);
        for (const { fault } of columns) options.offerFor(fault);
        current.read = JSON.stringify(reading);
        rememberColumns();
      }
      const request = { file, reading, ...picker.choice(), degree, alpha, missing, backend };
      const fit = await call('fitFile', request);
      if (current !== source) return;
      results.show(fit, request);
      status.report(fit.diagnostics, fit.ms);
    };
    runner.run((call) =>
      work(call).catch((error) => {
        options.offerFor(error.message);
        throw error;
      }),
    );
  }

  function use(file: File | 'sample', places?: Record<string, string>): void {
    source = { file, places };
    options.reset();
    picker.reset();
    results.hide(true);
    title.textContent = file === 'sample' ? 'Seattle’s weather, 2012 to 2015' : file.name;
    credit.replaceChildren(...creditFor(file === 'sample' ? SAMPLES.weather : undefined));
    zone.classList.add('filled');
  }

  function take(file: File | undefined): void {
    zone.classList.remove('over');
    if (!file) return;
    use(file);
    // Choosing the same file again, once it has been mended, must count as a change.
    input.value = '';
    rememberColumns();
    update();
  }

  const sample = el('a', { className: 'button', href: SAMPLE_LINK }, 'Try a sample');
  const zone = div(
    'drop',
    title,
    div('actions', el('label', { className: 'button primary' }, 'Choose a file', input), sample),
  );
  zone.append(credit);
  input.onchange = () => take(input.files?.[0]);

  const element = layout({
    title: 'Your file',
    intro: 'A regression on your own data. The file is read on this device, and nothing leaves the browser.',
    controls: [picker.element, ...Object.values(settings.controls), options.element],
    status,
    results: results.elements,
  });
  // Outside the results, which are disabled after a failure.
  element.firstElementChild?.append(zone);
  element.ondragover = () => zone.classList.add('over');
  element.ondragleave = () => zone.classList.remove('over');
  element.ondrop = ({ dataTransfer }) => take(dataTransfer?.files[0]);

  function open(query: URLSearchParams): void {
    if (query.has('sample')) use('sample', Object.fromEntries(query));
    settings.load(query);
  }
  return { element, open, leave: () => runner.cancel() };
}
