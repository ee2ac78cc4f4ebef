import type { Rule } from "@failform/diagnose";
import { type Envelope, summarize, toEnvelope } from "@failform/error-envelope";
import { atExit, cancelAtExit } from "@failform/runtime/at-exit";
import { ciRun } from "./ci.js";
import { Clock } from "./clock.js";
import type { DeliveryCounts } from "./delivery/counter.js";
import { DeliveryLoop } from "./delivery/loop.js";
import { warner } from "./delivery/warnings.js";
import { openDestinations } from "./destinations/open.js";
import { type ChangeOptions, type EventOptions, eventOf } from "./event.js";
import { failures } from "./failures/table.js";
import { Intake, type Receipt } from "./queue/intake.js";
import { Queue } from "./queue/queue.js";
import { defaultRelease } from "./release.js";
import { Capture, type ReportOptions } from "./report.js";
import { defaultSpoolDir } from "./spool/folder.js";

/** The options of `createReporter`. */
export interface ReporterOptions {
  /** The app or service that reports, such as `billing`. */
  source: string;
  /** `file:PATH`, `http(s)://…`, `otlp+http(s)://…` or `sentry+http(s)://KEY@HOST/PROJECT`. */
  to: string[];
  /** The bearer token for plain HTTP destinations. */
  token?: string;
  /** Values to mask in every report. */
  secrets?: Iterable<string>;
  /** Known causes of your own, which are looked for in every report. */
  rules?: readonly Rule[];
  /** Where it runs, such as `production`. */
  environment?: string;
  /** The build that runs. By default `SENTRY_RELEASE`, or `SOURCE@VERSION` from its package.json. */
  release?: string;
  /** By default `$XDG_STATE_HOME/failform/spool`. Processes may share it. */
  spoolDir?: string;
  /** The most that may wait on disk for each destination: 128 MiB by default. */
  maxSpoolBytes?: number;
  /** Told of whatever is delayed, refused or dropped. By default it goes to stderr. */
  onWarning?: (message: string) => void;
}

/** Stores failures, and delivers them in the background. */
export interface Reporter {
  /**
   * Captures `thrown` at once, and resolves when it is on disk. Never rejects or waits on the network.
   * `stored` is false if, for some destination, it is only in memory or was dropped.
   * In a storm, `id` may be that of the report whose count it was folded into.
   */
  report(thrown: unknown, options?: ReportOptions): Promise<{ id: string; stored: boolean }>;
  /**
   * Says that a subject is well again, or gone. As `report`, but never folded, and not for Sentry or OTLP.
   * With no other destination, `stored` is false.
   */
  recovered(event: EventOptions): Promise<{ id: string; stored: boolean }>;
  /** Says that a subject was changed, as by a rollout. It travels as a recovery does. */
  changed(event: ChangeOptions): Promise<{ id: string; stored: boolean }>;
  /** The envelope that `report` would send: masked, and with its known cause. */
  envelopeOf(thrown: unknown, options?: ReportOptions): Envelope;
  /** Delivers for at most `timeoutMs` (2 s), and leaves the rest in the spool. Never rejects. */
  close(options?: { timeoutMs?: number }): Promise<DeliveryCounts>;
}

/**
 * Throws a `Failure` for a bad setting. Starts at once on whatever earlier runs left in the spool.
 *
 * @example
 * const reporter = createReporter({ source: "billing", to: ["http://127.0.0.1:7400/v1/reports"] });
 * await reporter.report(error, { subject: "order/17" });
 */
export function createReporter(options: ReporterOptions): Reporter {
  const { source, environment, rules, spoolDir = defaultSpoolDir(), maxSpoolBytes } = options;
  if (typeof source !== "string" || !/^[\w.~:/@%+-]{1,200}$/.test(source)) {
    throw failures.error("InvalidReportSource", "source must be a name or URI of at most 200 characters", {
      hint: 'use a name without spaces, such as "billing-api"',
    });
  }
  const destinations = openDestinations(options.to, { token: options.token, env: process.env });
  const release = options.release || defaultRelease(source);
  const credentials = [options.token ?? "", ...destinations.flatMap((to) => to.secrets)];
  const secrets = [...(options.secrets ?? []), ...credentials];
  const warn = warner(options.onWarning, secrets);
  const loops = destinations.map(
    (destination) =>
      new DeliveryLoop(destination, new Queue(spoolDir, destination, warn, maxSpoolBytes), warn),
  );
  for (const loop of loops) loop.start();
  const intake = new Intake(loops.map(({ queue }) => queue));
  const ci = ciRun(process.env, secrets);
  const origin = { source, environment, release, ci, secrets, rules, clock: new Clock(), warn };
  let closing: Promise<DeliveryCounts> | undefined;

  /** For a process that ends without waiting for its reports, or for `close`. */
  function storeAtExit(): void {
    intake.storeSync();
    for (const loop of loops) loop.abandon();
  }

  async function close(timeoutMs: number): Promise<DeliveryCounts> {
    const stored = intake.settled();
    const counts = await Promise.all(loops.map((loop) => loop.close(timeoutMs, stored)));
    if (intake.isEmpty && loops.every(({ queue }) => queue.isSaved)) cancelAtExit(storeAtExit);
    const sum = (field: keyof DeliveryCounts): number => counts.reduce((total, one) => total + one[field], 0);
    return { delivered: sum("delivered"), pending: sum("pending"), dropped: sum("dropped") };
  }

  // Not `async`: calls that are folded together share one promise, where each would hold its own.
  function accept(what: string, add: () => Promise<Receipt>): Promise<Receipt> {
    try {
      atExit(storeAtExit);
      return add();
    } catch (error) {
      return drop(`a ${what} whose options cannot be read: ${summarize(toEnvelope(error))}`);
    }
  }

  function tell(kind: "recovery" | "change", eventOptions: ChangeOptions): Promise<Receipt> {
    return accept(kind, () => {
      const event = eventOf(kind, origin, eventOptions);
      return event ? intake.addEvent(event) : drop("a recovery that names no subject");
    });
  }

  function drop(what: string): Promise<Receipt> {
    warn(`dropped ${what}`);
    return Promise.resolve({ id: "", stored: false });
  }

  return {
    report: (thrown, reportOptions) =>
      accept("report", () => intake.add(new Capture(thrown, origin, reportOptions ?? {}))),
    recovered: (event) => tell("recovery", event),
    changed: (event) => tell("change", event),
    envelopeOf: (thrown, reportOptions = {}) => new Capture(thrown, origin, reportOptions).envelope(),
    close(closeOptions) {
      closing ??= close(closeOptions?.timeoutMs ?? 2000);
      return closing;
    },
  };
}
