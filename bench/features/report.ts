import { MIN_PEER_DIGITS } from '../harness/race.ts';
import { figure, MISSING } from '../report/markdown.ts';
import type { Outcome } from './contest.ts';

export const HEADER = ['Job', 'Rows × columns', 'ms', 'Cold', 'Fastest peer', 'Its ms', 'Ratio', 'Digits'];

const twoDigits = (value: number) => (value < 10 ? value.toPrecision(2) : value.toFixed(0));

/** The cells after a job's shape. A loss is bold. A peer that disagrees sets the bar only if no other can. */
export function outcomeCells({ coldMs, ms, peers }: Outcome, peakMs?: number): string[] {
  const timed = peers.filter((peer) => 'peerMs' in peer).sort((a, b) => a.peerMs - b.peerMs);
  const best = timed.find(({ digits }) => digits >= MIN_PEER_DIGITS) ?? timed[0];
  const absent = peers.flatMap((peer) =>
    'error' in peer ? `${peer.name} did not run: ${peer.error.split('\n')[0]}` : [],
  );
  const names = [best?.name, ...absent].filter(Boolean).join('; ');
  const ownMs = best?.ms ?? ms;
  const own = [figure(ownMs) + (peakMs ? ` (${((100 * peakMs) / ownMs).toFixed(0)}% of peak)` : ''), figure(coldMs)];
  if (!best) return [...own, names, MISSING, MISSING, MISSING];
  const ratio = best.peerMs / best.ms;
  const digits = best.digits.toFixed(1) + (best.digits < MIN_PEER_DIGITS ? ' (differs)' : '');
  return [...own, names, figure(best.peerMs), ratio < 1 ? `**${twoDigits(ratio)}**` : twoDigits(ratio), digits];
}
