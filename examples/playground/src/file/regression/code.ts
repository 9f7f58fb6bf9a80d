import { list, literal, programFor } from '../analysis.ts';
import type { FileRequest } from '../rows.ts';

function basisCode({ degree, unraised }: FileRequest, raised: readonly string[]): { imports: string[]; code?: string } {
  const powers = `polynomial({ degree: ${degree} })`;
  if (raised.length === 0) return { imports: [] };
  if (unraised.length === 0) return { imports: ['polynomial'], code: powers };
  const parts = [`{ columns: ${list(raised)}, basis: ${powers} }`, `{ columns: ${list(unraised)} }`];
  return { imports: ['join', 'polynomial'], code: `join([\n${parts.map((part) => `    ${part},\n`).join('')}  ])` };
}

/** `raised` are the columns of the polynomial. */
export function codeFor(request: FileRequest, raised: readonly string[]): string {
  const { target, features, alpha } = request;
  const basis = basisCode(request, raised);
  return programFor(request, {
    imports: ['fitLinear', ...basis.imports, 'summarize'],
    options: [
      `target: ${literal(target)}`,
      `features: ${list(features)}`,
      basis.code && `basis: ${basis.code}`,
      alpha > 0 && `alpha: ${alpha}`,
    ],
    printed: 'String(summarize(model))',
  });
}
