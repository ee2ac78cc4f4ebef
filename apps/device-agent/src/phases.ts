import type { Envelope } from "@failform/error-envelope";
import { type Config, DEFAULT_GLOBAL_TIMEOUT, DEFAULT_OUTPUT_TIMEOUT } from "./input/config.js";
import type { Job } from "./input/job.js";

export const WORK_PHASES = ["setup", "provision", "firmware_update", "test", "allocate", "reserve"] as const;
export const PHASES = [...WORK_PHASES, "cleanup"] as const;
export type Phase = (typeof PHASES)[number];

/** The phases whose sections may have attachments. */
export const ATTACHMENT_PHASES = ["provision", "firmware_update", "test"] as const;

/** A connector's exit code when the device needs a person. */
export const RECOVERY_FAILED = 46;

export const DEFAULT_RESERVATION = 3600;
// A connector installs keys, with retries, before the reservation's time starts.
const RESERVATION_GRACE = 1800;
// Testflinger's agent first looks at a command after this long, so that is what it makes of a timeout of 0.
const FIRST_LOOK = 10;

export interface Limits {
  /** Seconds. */
  total: number;
  silence?: number;
  /** Whether the job asked for less time than the lab allows. */
  setByJob: boolean;
  /** For a phase that runs out of time. */
  hint?: string;
}

export interface PhaseEnd {
  /** The exit code as Testflinger shows it. A skipped phase has none. */
  status?: number;
  seconds?: number;
  error: Envelope | null;
  /** Why the agent ended the command: one of the two timeouts, or a cancellation. */
  stop?: { by: "Global" | "Output"; seconds?: number } | { by: "cancellation" };
  /** The connector gave the device up. */
  unrecoverable?: boolean;
}

export function isSkipped(phase: Phase, job: Job, config: Config): boolean {
  if (config[`${phase}_command`].trim() === "") return true;
  if (phase === "setup" || phase === "cleanup") return false;
  const data = job[`${phase}_data`] ?? {};
  const unpacked = job.attachments_status === "complete";
  return Boolean(data.skip) || Object.keys(data).every((key) => unpacked && key === "attachments");
}

export function limitsOf(phase: Phase, job: Job, config: Config): Limits {
  if (phase === "reserve")
    return { total: (job.reserve_data?.timeout ?? DEFAULT_RESERVATION) + RESERVATION_GRACE, setByJob: false };
  // A job's own short timeout must not leave the device dirty for the next one.
  if (phase === "cleanup") return readingZero({ total: config.global_timeout, setByJob: false });
  const silence = Math.min(job.output_timeout ?? DEFAULT_OUTPUT_TIMEOUT, config.output_timeout);
  return readingZero({
    total: Math.min(job.global_timeout ?? DEFAULT_GLOBAL_TIMEOUT, config.global_timeout),
    silence: phase === "test" ? silence : undefined,
    setByJob: (job.global_timeout ?? Infinity) < config.global_timeout,
  });
}

/** Whoever wrote a timeout of 0 may have meant no limit, and would not know where 10 seconds came from. */
function readingZero(limits: Limits): Limits {
  const { total, silence } = limits;
  if (total !== 0 && silence !== 0) return limits;
  const setting = total === 0 ? "a global_timeout" : "an output_timeout";
  return {
    ...limits,
    total: total || FIRST_LOOK,
    silence: silence === 0 ? FIRST_LOOK : silence,
    hint: `${setting} of 0, in the job or the agent's configuration, is ${FIRST_LOOK} s and does not lift the limit: give a number of seconds`,
  };
}
