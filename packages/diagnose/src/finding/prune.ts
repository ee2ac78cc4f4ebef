import { pathOf } from "../levels.js";
import type { Finding } from "./finding.js";

const MAX_LEVELS = 24;
const MAX_MEMBERS = 20;
// Of all that stands beside the path to the root cause. Each such level is looked up in the catalogue.
const MAX_SIDE_LEVELS = 100;

/** Cuts a finding of any depth and width to a size that is safe to recurse over. A chain keeps its two ends. */
export function prune(finding: Finding, room = { levels: MAX_LEVELS + MAX_SIDE_LEVELS }): Finding {
  const path = pathOf(finding);
  const dropped = path.splice(MAX_LEVELS / 2, Math.max(0, path.length - MAX_LEVELS));
  const skipped = dropped.reduce((sum, level) => sum + 1 + (level.omitted?.cause ?? 0), 0);
  room.levels -= path.length;

  const kept = (sides: Finding[] = []): Finding[] =>
    sides.slice(0, MAX_MEMBERS).flatMap((side) => (room.levels > 0 ? prune(side, room) : []));
  const levels = path.map((level, at): Finding => {
    const others = level.errors?.slice(level.cause ? 0 : 1);
    const [errors, suppressed] = [kept(others), kept(level.suppressed)];
    const omitted = { ...level.omitted };
    const cuts = {
      cause: at === MAX_LEVELS / 2 - 1 ? skipped : 0,
      errors: (others?.length ?? 0) - errors.length,
      suppressed: (level.suppressed?.length ?? 0) - suppressed.length,
    };
    for (const [field, count] of Object.entries(cuts)) {
      if (count > 0) omitted[field] = (omitted[field] ?? 0) + count;
    }
    return { ...level, errors, suppressed, omitted };
  });
  return levels.reduceRight((below, level) =>
    level.cause ? { ...level, cause: below } : { ...level, errors: [below, ...(level.errors ?? [])] },
  );
}
