export { applyReflector, applyRotations, orthogonalize, tridiagonalize } from './factor';
