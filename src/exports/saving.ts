export { kindOf, type Saved, type SavedKind } from '../saving/kinds.js';
export { type LoadOptions, load } from '../saving/load.js';
export { save } from '../saving/save.js';
