import { test as base, expect, type Page } from '@playwright/test';

export interface Options {
  /** A software adapter is used only if it is asked for. */
  backend: 'webgpu' | 'auto';
}

/** Reads the page as a visitor would. */
export class Playground {
  constructor(
    readonly page: Page,
    readonly backend: Options['backend'],
  ) {}

  get status() {
    return this.page.getByRole('region', { name: 'Status' });
  }

  get message() {
    return this.status.getByRole('status');
  }

  async open(name: string, settings: Record<string, unknown> = {}) {
    const query = new URLSearchParams({ backend: this.backend, ...settings });
    await this.page.goto(`${process.env.PLAYGROUND_URL}#${name}?${query}`);
  }

  async reaches(state: 'working' | 'done' | 'failed' | 'cancelled') {
    await expect(this.status).toHaveAttribute('data-state', state === 'working' ? state : /done|failed|cancelled/);
    expect(await this.status.getAttribute('data-state'), await this.message.innerText()).toBe(state);
  }

  async choose(name: string, contents: string | Uint8Array) {
    const file = { name, mimeType: 'application/octet-stream', buffer: Buffer.from(contents) };
    await this.page.getByLabel('Choose a file').setInputFiles(file);
  }

  /** Types one of the reader's options. */
  async setOption(label: string, text: string) {
    await this.page.locator('details').evaluate((panel: HTMLDetailsElement) => Object.assign(panel, { open: true }));
    await this.page.getByLabel(label, { exact: true }).fill(text);
    await this.page.keyboard.press('Tab');
  }

  /** The summary's names and estimates. */
  async terms() {
    return (await this.rows('Summary')).map(([name, value]) => `${name} ${Number(value)}`);
  }

  figure(label: string) {
    return this.page.locator(`dt:text-is("${label}") + dd`);
  }

  async number(label: string) {
    return Number((await this.figure(label).innerText()).replace(/[,±°]/g, ''));
  }

  /** The cells of a table's body. */
  rows(name: string) {
    const rows = this.page.getByRole('region', { name }).locator('tbody tr');
    return rows.evaluateAll((all) => all.map((row) => [...row.children].map((cell) => cell.textContent ?? '')));
  }

  async expectFigures(expected: Record<string, number>, digits: number) {
    for (const [label, value] of Object.entries(expected)) expectNear(await this.number(label), value, digits, label);
  }

  async expectStatus() {
    await expect(this.figure('Backend')).toHaveText(this.backend === 'webgpu' ? /^WebGPU · / : /^CPU · /);
    await expect(this.figure('Time')).toHaveText(/^[\d.]+ m?s$/);
    expect(await this.number('Error estimate')).toBeLessThanOrEqual(1e-6);
  }

  /** Runs this in the worker before its own script, to stand in for a faulty device. */
  async inWorker(prelude: () => void) {
    await this.page.route('**/worker-*.js', async (route) => {
      const response = await route.fetch();
      await route.fulfill({ response, body: `(${prelude})();\n${await response.text()}` });
    });
  }
}

/** To the significant digits that the page shows. */
export function expectNear(found: number, expected: number, digits: number, what = '') {
  const message = `${what} is ${found}, and should be ${expected}`;
  expect(Math.abs(found - expected), message).toBeLessThanOrEqual(5.1 * 10 ** -digits * Math.abs(expected));
}

/** Every test also fails if the page throws, or asks for anything but its own files. */
export const test = base.extend<Options & { app: Playground }>({
  backend: ['auto', { option: true }],
  app: async ({ page, backend }, use) => {
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on(
      'console',
      (entry) =>
        ['error', 'warning'].includes(entry.type()) &&
        !/No available adapters|net::ERR_INTERNET_DISCONNECTED/.test(entry.text()) &&
        faults.push(entry.text()),
    );
    page.context().on('request', (request) => {
      const { origin, search } = new URL(request.url());
      const isOwn = origin === new URL(process.env.PLAYGROUND_URL as string).origin;
      if (!isOwn || search || request.method() !== 'GET') faults.push(`${request.method()} ${request.url()}`);
    });
    await use(new Playground(page, backend));
    expect(faults).toEqual([]);
  },
});
