import { Failure } from "@failform/error-envelope";
import type { Reporter, ReporterOptions } from "@failform/reporter";
import { InputError } from "../failures/input-error.js";

export interface ReportingFlags {
  report?: string[];
  /** Milliseconds. */
  reportTimeout?: number;
  source?: string;
}

/** The reporter that `--report` or `FAILFORM_REPORT` asks for. Without either, nothing is loaded. */
export async function openReporting(
  source: string,
  flags: ReportingFlags,
  warn: (message: string) => void,
): Promise<Reporter | undefined> {
  const settings = reportingSettings(flags);
  if (settings.to.length === 0) return undefined;
  const { createReporter } = await import("@failform/reporter");
  try {
    return createReporter({ source, ...settings, onWarning: warn });
  } catch (error) {
    throw badDestination(error);
  }
}

/** Any `--report` replaces the whole of `FAILFORM_REPORT`. */
export function reportingSettings(
  flags: ReportingFlags,
): Pick<ReporterOptions, "to" | "token" | "environment" | "release"> {
  const { FAILFORM_REPORT = "", FAILFORM_REPORT_TOKEN, FAILFORM_ENVIRONMENT, FAILFORM_RELEASE } = process.env;
  return {
    to: flags.report ?? FAILFORM_REPORT.split(",").filter((url) => url.trim()),
    token: FAILFORM_REPORT_TOKEN,
    environment: FAILFORM_ENVIRONMENT,
    release: FAILFORM_RELEASE,
  };
}

/** Makes the reporter's objection to a setting a usage error. Anything else is given back as it is. */
export function badDestination(error: unknown): unknown {
  if (!(error instanceof Failure && ["InvalidDestination", "InvalidReportSource"].includes(error.name)))
    return error;
  return InputError.usage(`cannot report: ${error.message}`, { hint: error.hint });
}
