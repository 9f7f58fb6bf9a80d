import { version } from '../../../../package.json';
import { button, copyButton, div, el, exportButtons, note, scroller, showFigures, table } from '../ui/dom.ts';
import { duration } from '../ui/format.ts';
import { card, layout, type Page, wide } from '../ui/layout.ts';
import { Status } from '../ui/status.ts';
import { Runner } from '../work/runner.ts';
import { examine } from './examine.ts';
import { comparison, conclusion, type Findings, type Line, reportOf, resultsOf, wordsFor } from './report.ts';
import type { Verdict } from './tasks.ts';

/** Long enough for a phone or a software adapter to compile a shader. */
const LONGEST_SILENCE_MS = 60_000;
const METHODS = {
  checks: 'Each answer is known exactly. A check fails if the result is past its tolerance, or if it left the GPU.',
  timings:
    'The best of up to three runs on the same rows, upload included. The rows grow until a run takes a quarter of a second.',
};

function cellOf(result: Verdict | undefined, otherwise: string): HTMLElement {
  if (!result) return el('span', { className: 'faint' }, otherwise);
  return el('span', { className: result.fault ? 'fail' : 'pass' }, wordsFor(result));
}

function tableOf(name: string, lines: readonly Line[], { hasGpu, gpuFault }: Findings): HTMLElement {
  const rows = lines.map((line) => [
    el('span', {}, line.name, el('strong', { className: 'comparison' }, comparison(line))),
    cellOf(line.results.webgpu, gpuFault ? 'not run' : hasGpu ? '…' : 'not available'),
    cellOf(line.results.cpu, '…'),
  ]);
  return table(name, ['Problem', 'WebGPU', 'CPU'], rows);
}

export function devicePage(): Page {
  const status = new Status();
  const runner = new Runner(status, LONGEST_SILENCE_MS);
  const facts = el('dl', { className: 'figures stacked' });
  const banner = el('p', { className: 'banner wide lead', role: 'status', hidden: true });
  const [checkTable, timingTable, report] = [div('worded'), div('worded'), el('pre')];
  const copy = copyButton('Copy the report', () => report.textContent ?? '');
  let finished = false;

  function show(findings: Findings, ms: number): void {
    ({ finished } = findings);
    showFigures(facts, findings.facts);
    checkTable.replaceChildren(tableOf('Self-test', findings.checks, findings));
    timingTable.replaceChildren(tableOf('Benchmark', findings.timings, findings));
    const estimates = resultsOf(findings.checks).map(({ diagnostics }) => diagnostics?.errorEstimate ?? 0);
    status.show(findings.hasGpu ? 'WebGPU, CPU' : 'CPU', duration(ms), Math.max(0, ...estimates));
    const { passed, text } = conclusion(findings);
    // A failure shows at once, and stays if the rest is cancelled. A pass waits for the end.
    banner.hidden = passed && !finished;
    banner.textContent = text;
    banner.dataset.passed = String(passed);
    report.textContent = reportOf(findings, version);
  }

  function run(): void {
    finished = false;
    runner.run((call) => {
      const start = performance.now();
      return examine(call, (findings) => show(findings, performance.now() - start));
    });
  }

  const element = layout({
    title: 'Check this device',
    intro: 'Runs each kernel on your GPU and CPU, times them, and writes a report to paste into a bug.',
    controls: [facts, button('Run the checks', run, 'primary')],
    status,
    results: [
      banner,
      wide(card('GPU beside CPU', note(METHODS.timings), timingTable)),
      wide(card('Self-test', note(METHODS.checks), checkTable)),
      wide(card('Report', scroller('Report', report), exportButtons(copy))),
    ],
  });
  return { element, open: () => finished || run(), leave: () => runner.cancel() };
}
