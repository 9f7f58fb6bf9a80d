export { type Summary, summarize, type Term } from '../regression/summarize.js';
