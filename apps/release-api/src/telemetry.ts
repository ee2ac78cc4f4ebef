import type { Session } from "@failform/cli-kit";
import { databaseFailures } from "@failform/database";
import { recognise } from "@failform/diagnose";
import { rootCause } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";
import { Counter, collectDefaultMetrics, Histogram, Registry } from "prom-client";
import { lineOf } from "./failures/to-deis.js";
import type { Release } from "./model/records.js";
import type { Workload } from "./model/workload.js";

/** The server's log, reports and metrics. Nothing here throws or waits. */
export interface Telemetry {
  metrics: Registry;
  log(line: string): void;
  /** Logs and reports a failure that is not a release's own. */
  warn(failure: unknown, subject: string, secrets?: string[]): void;
  /** Sends the change that a rollout is about to make. `id` is the same when another server resumes it. */
  changing(workload: Workload, change: { id: string | undefined; summary: string }): void;
  /** Logs a release that has ended, and reports it if it failed. */
  released(release: Release): void;
}

export function openTelemetry(session: Session): Telemetry {
  const metrics = new Registry();
  const registers = [metrics];
  collectDefaultMetrics({ register: metrics });
  const releases = new Counter({
    name: "failform_releases_total",
    help: "Releases that have ended, by kind of change and status",
    labelNames: ["kind", "status"],
    registers,
  });
  const durations = new Histogram({
    name: "failform_release_duration_seconds",
    help: "From making a release to its outcome",
    labelNames: ["status"],
    buckets: [1, 2, 5, 10, 30, 60, 120, 300, 1200],
    registers,
  });
  const others = new Counter({
    name: "failform_release_api_failures_total",
    help: "Failures that are not a release's own",
    registers,
  });
  const log = (line: string): void => session.log(`${new Date().toISOString()} ${line}`);
  let quietUntil = 0;

  return {
    metrics,
    log,
    warn(failure, subject, secrets) {
      const error = recognise(failure, { secrets });
      others.inc();
      // An outage fails every request, and is one piece of news.
      if (databaseFailures.is(error, "DatabaseUnavailable")) {
        if (performance.now() < quietUntil) return;
        quietUntil = performance.now() + 60_000;
      }
      log(`${subject}: ${lineOf(error)}`);
      if (session.flags.verbose || error.fault === "internal") log(rootCause(error).stack ?? "(no stack)");
      void session.report(error, { subject });
    },
    changing({ app, version, secrets }, { id, summary }) {
      // Only the message is masked with the app's secrets: the subject must stay that of its failures.
      const message = sanitize(`${app.id} v${version}: ${summary}`, secrets);
      void session.announce("change", { id, subject: `${app.id}/v${version}`, message });
    },
    released({ app, version, kind, status, summary, error, created }) {
      releases.inc({ kind, status });
      if (kind !== "scale") durations.observe({ status }, (Date.now() - Date.parse(created)) / 1000);
      log(error ? lineOf(error) : `${app} v${version}: ${summary}`);
      if (session.json) session.printJson({ status, error, app, version });
      if (error) void session.report(error, { subject: `${app}/v${version}` });
    },
  };
}
