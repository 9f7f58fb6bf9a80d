import { contractCases } from './contract/index.ts';
import { registerCases } from './support/register.ts';

registerCases(navigator.gpu, contractCases);
