import { kindOf, type Moments, type PcaModel, type Saved, solveLinear } from 'gramian';

/** The numbers that a result gives for some rows. */
export async function outputsOf(result: Saved, input: unknown): Promise<Float64Array> {
  const kind = kindOf(result);
  if (kind === 'moments') return outputsOf(solveLinear(result as Moments), input);
  if (kind === 'pca') return (await (result as PcaModel).transform(input as never)).data;
  const values = await (result as Saved<'linear'>).predict(input as never);
  return values instanceof Float64Array ? values : values.data;
}
