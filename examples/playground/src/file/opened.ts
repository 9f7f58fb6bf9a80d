import { fetchSample } from '../data/samples.ts';
import { div, note } from '../ui/dom.ts';
import type { Call } from '../work/runner.ts';
import type { Roles } from './columns.ts';
import type { ColumnInfo } from './inspect.ts';
import { ColumnPicker } from './picker.ts';
import { ReadingOptions } from './reading.ts';
import type { FileSource } from './rows.ts';

const END_BYTES = 1 << 16;

/** The first and last bytes, which move if the file's length changes anywhere. Absent if it cannot be read. */
async function endsOf(file: File | 'sample'): Promise<string | undefined> {
  if (file === 'sample') return '';
  return Promise.all([file.slice(0, END_BYTES).text(), file.slice(-END_BYTES).text()]).then(String, () => undefined);
}

/** A file, with all that has been found and chosen about it. */
export class OpenedFile {
  readonly options: ReadingOptions;
  /** Why some columns cannot be read. */
  readonly faults = div('faults');
  private readonly pickers = new Map<Roles, ColumnPicker>();
  private ends: Promise<string | undefined>;
  private inspected?: { key: string; file: OpenedFile['file']; columns: ColumnInfo[] };

  /** `linked` is a link's choice of columns, for the first analysis. */
  constructor(
    public file: File | 'sample',
    private readonly onChange: () => void,
    private readonly linked?: Record<string, string>,
  ) {
    this.ends = endsOf(file);
    this.options = new ReadingOptions(onChange);
  }

  pickerFor(roles: Roles): ColumnPicker {
    const { pickers, onChange, linked } = this;
    const picker = pickers.get(roles) ?? new ColumnPicker(roles, onChange, pickers.size === 0 ? linked : undefined);
    pickers.set(roles, picker);
    return picker;
  }

  /** The columns are read again only if the file or its options have changed. */
  async inspect(call: Call): Promise<{ source: FileSource; columns: ColumnInfo[] }> {
    const [{ file }, reading] = [this, this.options.values];
    const source = { file: file === 'sample' ? await fetchSample('weather') : file, reading };
    const key = JSON.stringify(reading);
    if (this.inspected?.key !== key || this.inspected.file !== file) {
      this.faults.replaceChildren();
      const columns = await call('inspectFile', source);
      this.inspected = { key, file, columns };
    }
    const { columns } = this.inspected;
    this.faults.replaceChildren(...columns.flatMap(({ fault }) => (fault ? note(this.options.explain(fault)) : [])));
    return { source, columns };
  }

  /**
   * Chromium refuses to read a file that has changed since it was chosen. Firefox reads the new bytes, but only up to
   * the old size, which may be in the middle of a number.
   */
  async hasChanged(): Promise<boolean> {
    const [before, now] = await Promise.all([this.ends, endsOf(this.file)]);
    return now === undefined || now !== before;
  }

  /** Takes a corrected copy in place of the file. */
  renew(file: File): void {
    [this.file, this.ends] = [file, endsOf(file)];
    this.options.forgetLines();
  }
}
