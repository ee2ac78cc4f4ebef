import type { Cause } from "../src/answers.js";

const HALF_LIFE_MS = 3_600_000;
const FEWEST_REPORTS = 10;
const REHEARSAL =
  /(?:^|[^a-z])(?:staging|stage|dev|development|test|testing|qa|ci|preview|sandbox)(?:$|[^a-z])/i;
const REHEARSAL_WEIGHT = 0.1;

/** The worst first. A plain count would put a steady trickle, or a flood in staging, above an outage. */
export function worstFirst(causes: Cause[]): Cause[] {
  const weights = new Map(causes.map((cause) => [cause, recentReports(cause) * shareThatMatters(cause)]));
  return causes
    .filter(({ count }) => count >= FEWEST_REPORTS)
    .sort((a, b) => (weights.get(b) ?? 0) - (weights.get(a) ?? 0));
}

function recentReports({ trend: { counts, stepSeconds } }: Cause): number {
  const decay = 0.5 ** ((stepSeconds * 1000) / HALF_LIFE_MS);
  return counts.reduce((sum, count) => sum * decay + count, 0);
}

function shareThatMatters({ count, environments, episodes }: Cause): number {
  let spared = 0;
  for (const share of environments) {
    const episode = episodes.find(({ environment }) => environment === share.name);
    if (episode?.muted || episode?.status === "resolved") spared += share.count;
    else if (REHEARSAL.test(share.name)) spared += share.count * (1 - REHEARSAL_WEIGHT);
  }
  return 1 - spared / count;
}
