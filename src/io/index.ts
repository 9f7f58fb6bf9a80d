export type { Source } from './bytes/source.js';
export type { ColumnChoice, Format, TableOptions } from './options.js';
export type { ColumnValues, TableColumns, Vector } from './piece.js';
export { type FileTable, type OneShotTable, openTable, readTable } from './table.js';
