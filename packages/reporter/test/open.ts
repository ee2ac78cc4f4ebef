import { onTestFinished } from "vitest";
import { scratch } from "../../../e2e/support/executables.js";
import { createReporter } from "../src/index.js";

/** Long enough for any machine. A close ends as soon as everything is delivered. */
export const PATIENT = { timeoutMs: 45_000 };

export function open(to, options = {}) {
  const warnings = [];
  const spoolDir = options.spoolDir ?? scratch();
  const reporter = createReporter({
    source: "billing",
    to: [to].flat(),
    onWarning: (line) => warnings.push(line),
    ...options,
    spoolDir,
  });
  onTestFinished(() => reporter.close({ timeoutMs: 0 }));
  return { reporter, warnings, spoolDir };
}
