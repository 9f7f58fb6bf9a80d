import { version } from '../../../../package.json';
import { button, copyButton, div, el, scroller, showFigures, table } from '../ui/dom.ts';
import { backendName, duration } from '../ui/format.ts';
import { card, layout, type Page, wide } from '../ui/layout.ts';
import { Status } from '../ui/status.ts';
import { type Call, Runner } from '../work/runner.ts';
import { conclusion, type Line, reportOf, resultsOf, wordsFor } from './report.ts';
import type { Device, Target, Timing } from './tasks.ts';

const BENCHMARK_COLUMNS = [32, 128];
const METHODS = {
  checks: 'Each answer is known exactly. A check fails if the result is past its tolerance, or if it left the GPU.',
  timings: 'The best of three fits, upload included. The rows grow until a fit takes long enough to time.',
};

function cellOf(result: Timing | undefined, available: boolean): HTMLElement {
  if (!result) return el('span', { className: 'faint' }, available ? '…' : 'not available');
  return el('span', { className: result.fault ? 'fail' : 'pass' }, wordsFor(result));
}

function tableOf(name: string, lines: readonly Line[], { hasGpu }: Device): HTMLElement {
  const rows = lines.map(({ name, results }) => [name, cellOf(results.webgpu, hasGpu), cellOf(results.cpu, true)]);
  return table(name, ['Problem', 'WebGPU', 'CPU'], rows);
}

export function devicePage(): Page {
  const status = new Status();
  const runner = new Runner(status);
  const facts = el('dl', { className: 'figures stacked' });
  const banner = el('p', { className: 'banner wide', role: 'status' });
  const [checkTable, timingTable, report] = [div('worded'), div('worded'), el('pre')];
  const copy = copyButton('Copy the report', () => report.textContent ?? '');
  const reportCard = wide(card('Report', scroller('Report', report), div('actions', copy)));
  let finished = false;

  async function check(call: Call): Promise<void> {
    const start = performance.now();
    finished = false;
    banner.hidden = reportCard.hidden = true;
    const device = await call('describeDevice', undefined);
    showFigures(facts, device.facts);
    const backends: Target[] = device.hasGpu ? ['webgpu', 'cpu'] : ['cpu'];
    const checks = device.checks.map(
      ({ name, tolerance }): Line => ({ name: `${name}, to ${tolerance.toExponential()}`, results: {} }),
    );
    const timings = BENCHMARK_COLUMNS.map((cols): Line => ({ name: `Fit of ${cols} columns`, results: {} }));
    const lines = [...checks, ...timings];

    function show(): void {
      checkTable.replaceChildren(tableOf('Self-test', checks, device));
      timingTable.replaceChildren(tableOf('Benchmark', timings, device));
      const estimates = resultsOf(checks).map(({ diagnostics }) => diagnostics?.errorEstimate ?? 0);
      status.show(backends.map(backendName).join(', '), duration(performance.now() - start), Math.max(0, ...estimates));
      const { passed, text } = conclusion(device, lines);
      // A failure shows at once, and stays if the rest is cancelled. A pass waits for the end.
      banner.hidden = reportCard.hidden = passed && !finished;
      banner.textContent = text;
      banner.dataset.passed = String(passed);
      report.textContent = reportOf(device, lines, version);
    }

    show();
    for (const [index, { results }] of lines.entries()) {
      for (const backend of backends) {
        const cols = BENCHMARK_COLUMNS[index - checks.length];
        results[backend] = await (cols ? call('benchmark', { cols, backend }) : call('runCheck', { index, backend }));
        show();
      }
    }
    finished = true;
    show();
  }

  const run = () => runner.run(check);
  const note = (text: string) => el('p', { className: 'note' }, text);
  const element = layout({
    title: 'Check this device',
    intro: 'Runs each kernel on your GPU and CPU, times them, and writes a report to paste into a bug.',
    controls: [facts, button('Run the checks', run, 'primary')],
    status,
    results: [
      banner,
      wide(card('Self-test', note(METHODS.checks), checkTable)),
      wide(card('Benchmark', note(METHODS.timings), timingTable)),
      reportCard,
    ],
  });
  return { element, open: () => finished || run(), leave: () => runner.cancel() };
}
