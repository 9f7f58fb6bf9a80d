// The fenced blocks of the manual, so that tests run what the pages say and not a copy of it.
import { readdirSync, readFileSync } from 'node:fs';

const root = new URL('../../', import.meta.url);
const FENCED = /^[ \t>]*(`{3,}|~{3,}) *([^\s`]*).*\n([\s\S]*?)^[ \t>]*\1/gm;

export interface Block {
  page: string;
  /** The page, and the line of the opening fence. */
  place: string;
  language: string;
  code: string;
}

export function blocksIn(page: string, text: string): Block[] {
  return Array.from(text.matchAll(FENCED), ({ 2: language, 3: code, index }) => ({
    page,
    place: `${page}:${text.slice(0, index).split('\n').length}`,
    language,
    code,
  }));
}

export function readBlocks(): Block[] {
  const names = readdirSync(new URL('docs', root)).filter((name) => name.endsWith('.md'));
  return ['README.md', ...names.map((name) => `docs/${name}`)].flatMap((page) =>
    blocksIn(page, readFileSync(new URL(page, root), 'utf8')),
  );
}

/** The code of the one block of a page that has this language and these words. */
export function sampleOf(page: string, language: string, words = ''): string {
  const found = readBlocks().filter(
    (block) => block.page === page && block.language === language && block.code.includes(words),
  );
  if (found.length !== 1) throw new Error(`${page} has ${found.length} ${language} blocks with "${words}", not one.`);
  return found[0].code;
}
