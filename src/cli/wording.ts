// The library's messages speak of functions and options. These are the same in flags, ready to paste into a shell.
import Papa from 'papaparse';

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
/** Such as `{ missing: 'drop' }`. Quoted text is matched too, so that a file's own words are left alone. */
const OPTION = new RegExp(String.raw`\{ (\w+)(?:: (\[(?:${QUOTED}|[^\]"])*\]|'[^']*'|[\w.-]+))? \}|${QUOTED}`, 'g');
const FUNCTION =
  /^(?:(?:fit|solve|summarize|predict|transform)[A-Z]\w*|summarize|accumulate|openTable|predict|transform|score)\b/;

const FLAG_OF: Record<string, string> = { columns: 'features' };
/** What a message's subject is called here. */
const SUBJECTS: [RegExp, string][] = [
  [/^summarizeRobust/, '--errors'],
  [/^predictIntervals/, '--interval'],
  [/^fitGroups/, '--group-by'],
  [/CV$/, '--cv'],
  [/^(fit|solve)Pca/, 'A PCA'],
  [/^(fit|solve)/, 'This fit'],
];
const PHRASES: [RegExp, string | ((...groups: string[]) => string)][] = [
  [
    new RegExp(
      `^Column (${QUOTED}) looks like an identifier: [^.]*\\.(?: So \\w+((?:,? ${QUOTED})+)\\.)? Leave \\w+ out of features`,
    ),
    (whole, first, others) =>
      whole.replace(/of features$/, () => `with { exclude: [${[first, others ?? []].flat()}] }`),
  ],
  [/out of features/, 'out with --exclude'],
  [/give the fit \{/g, 'pass {'],
  [/Use fitLinear .*for predictive intervals\./, 'Fit with no penalty, or with --bayesian.'],
  [/from predictIntervals/, 'from gramian predict --interval'],
  [/^The stream has no rows.*/, 'The table has no rows.'],
  [/^target (has \d+ columns)\. Pass one value a row/, '--target $1, but this fit takes one'],
  [/(the text|a file) that save\(\) wrote/, 'a file that --out wrote'],
  [/ JSON\.stringify cannot stand in for save\./, ''],
  [/([Uu])se fitLinear/, '$1se no --family'],
  [/With an l1Ratio of 0 (.*)List the alphas.*/, 'With --l1-ratio 0 $1List the --alphas, or leave out --l1-ratio.'],
  [/Convert it before the call/, 'If it is a target of classes, pass --family binomial or --family multinomial'],
  [/, as a flat y or a single name|, or an array with one \w+ a row, but is undefined/, ''],
  [/(ridge with|Raise) alpha/, '$1 --alpha'],
  [/, or solve error\.moments with alpha/, ', or pass --alpha'],
  [/(p)ass a function that (reopens the stream|opens the stream anew)/gi, '$1ass a file in place of standard input'],
  [/Give it a cluster/, "$&, or pass { missing: 'drop' }"],
  [/Merge some, or use/, 'Merge some, pass --na with any that means missing, or use'],
  [/Give the basis a domain/, 'Give the basis a --range'],
  [/List its levels in categories/, 'List its levels with --levels'],
  [/a ridge \(alpha\)/g, 'a ridge (--alpha)'],
  [/(a (larger|smaller)|Raise the) tolerance/g, '$1 --tolerance'],
  [/^categories names/, '--categories names'],
];

const flagOf = (option: string) => FLAG_OF[option] ?? option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

const forShell = (text: string) => (/^[\w.,:/=+@%-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

function argumentOf(value: string): string {
  if (value === "'nan'") return 'blank';
  if (!value.startsWith('[')) return forShell(value.replace(/^'(.*)'$/, '$1'));
  try {
    return forShell(Papa.unparse([JSON.parse(value)]));
  } catch {
    return value;
  }
}

function asFlag(whole: string, option?: string, value?: string): string {
  if (!option) return whole;
  if (value === 'false') return `--no-${flagOf(option)}`;
  if (!value || value === 'true') return `--${flagOf(option)}`;
  // A pattern for dates may hold a comma, and its flag takes a list.
  const listed = option === 'dates' && value.startsWith("'") ? JSON.stringify([value.slice(1, -1)]) : value;
  return `--${flagOf(option)} ${argumentOf(listed)}`;
}

export function inFlags(message: string): string {
  const [name = ''] = FUNCTION.exec(message) ?? [];
  const subject = SUBJECTS.find(([pattern]) => pattern.test(name))?.[1] ?? (name && `gramian ${name}`);
  const rest = message.slice(name.length);
  const [, option] = (name && /^: (\w+) must/.exec(rest)) || [];
  const opened = option ? rest.replace(`: ${option}`, `--${flagOf(option)}`) : subject + rest;
  return PHRASES.reduce((text, [phrase, wording]) => text.replace(phrase, wording as string), opened).replace(
    OPTION,
    asFlag,
  );
}
