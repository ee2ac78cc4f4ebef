import type { StoredReport } from "../src/answers.js";
import { readSamples } from "../src/samples.js";

interface Fold {
  count: number;
  lastTime: string;
  samples: string[];
}

/** What a report stands for. Version 0.1 stored these attributes unchecked, so they may hold anything. */
export function foldOf(report: StoredReport): Fold {
  const { count, lasttime, subjects }: Record<string, unknown> = { ...report };
  return {
    count: typeof count === "number" && count > 1 ? count : 1,
    lastTime:
      typeof lasttime === "string" && Date.parse(lasttime) > Date.parse(report.time) ? lasttime : report.time,
    samples: readSamples(String(subjects)) ?? [],
  };
}
