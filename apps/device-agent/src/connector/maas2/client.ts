import { type Envelope, Failure, rootCause, toEnvelope } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";
import type { CommandResult } from "@failform/exec";
import { z } from "zod";
import { attempts } from "../../time/attempts.js";
import { attempt } from "../commands.js";
import type { StageContext } from "../context.js";

const RETRY_SECONDS = 70;

// What MAAS says of a value that the job gave. Tested first, as such a value may look like anything.
const JOBS_FAULT =
  /"(?:distro_series|hwe_kernel|user_data|ephemeral_deploy)":|not a valid (?:distro_series|hwe_kernel)/;
const PASSING_FAULTS = [
  "50[0234]|429|internal server error|bad gateway|service unavailable",
  "time[d -]*out(?:error)?|temporar(?:y|ily)|try again|connection (?:refused|reset)|unable to connect",
  "could not serialize|deadlock|no rack controllers|no available machines?",
];
// Whole words: a machine may be called `rack-503`, and an option `--timeout`.
const MAY_CLEAR = new RegExp(`(?<![\\w-])(?:${PASSING_FAULTS.join("|")})(?![\\w-])`, "i");

const machineSchema = z.object({
  status_name: z.string(),
  status_message: z.string().nullish(),
  error_description: z.string().nullish(),
  ip_addresses: z.array(z.string()).nullish(),
});

export type Machine = z.infer<typeof machineSchema>;

export interface CallOptions {
  secrets?: string[];
  /** States that show that an attempt worked, although its answer was lost. */
  doneIn?: string[];
}

/** The `maas` command, for one machine. Only a failure that may clear is retried. */
export class Maas {
  constructor(
    readonly context: StageContext,
    private readonly profile: string,
    readonly node: string,
  ) {}

  /** Gives MAAS's refusal, for a caller that has another way on. Throws if MAAS does not answer. */
  async ask(
    args: string[],
    { secrets, doneIn }: CallOptions = {},
  ): Promise<{ stdout: string; refusal?: Envelope }> {
    const label = `maas ${args.slice(0, 2).join(" ")}`;
    let failure: Envelope | undefined;
    let count = 0;
    for await (count of attempts(this.context, RETRY_SECONDS, 40)) {
      if (count > 0 && doneIn?.includes((await this.machine()).status_name)) return { stdout: "" };
      const command = ["maas", this.profile, ...args];
      const result = await attempt(this.context, command, {
        label,
        secrets,
        capture: true,
        timeoutMs: 300_000,
      });
      if (!result.error) return { stdout: result.stdout };
      failure = describe(result, result.error);
      if (!failure.retryable) return { stdout: "", refusal: failure };
      this.context.log(`${label} failed, which may clear: ${rootCause(failure).message}`);
    }
    throw new Failure("ProvisioningError", `${label} still failed after ${count + 1} attempts`, {
      cause: failure,
      fault: "infrastructure",
      retryable: true,
    });
  }

  async call(args: string[], options?: CallOptions): Promise<string> {
    const { stdout, refusal } = await this.ask(args, options);
    if (!refusal) return stdout;
    const message = `maas ${args.slice(0, 2).join(" ")} failed for ${this.node}`;
    throw new Failure("ProvisioningError", message, {
      cause: refusal,
      fault: refusal.fault,
      retryable: false,
    });
  }

  async read<T>(args: string[], schema: z.ZodType<T>): Promise<T> {
    const stdout = await this.call(args);
    try {
      return schema.parse(JSON.parse(stdout));
    } catch (cause) {
      const message = `cannot read the answer to maas ${args.slice(0, 2).join(" ")}`;
      throw new Failure("ProvisioningError", message, {
        cause,
        fault: "infrastructure",
        excerpt: sanitize(stdout, this.context.secrets).slice(0, 500),
      });
    }
  }

  machine(): Promise<Machine> {
    return this.read(["machine", "read", this.node], machineSchema);
  }
}

export function hasFailed({ status_name }: Machine): boolean {
  // Every failed state starts with the word, except "Releasing failed".
  return /failed|^broken/i.test(status_name);
}

/** MAAS's own account of a machine's state. */
export function reasonOf({ status_name, status_message, error_description }: Machine): Envelope {
  const reasons = [...new Set([status_message, error_description])].filter(Boolean).join("; ");
  return toEnvelope({
    name: "MaasMachineState",
    message: reasons || status_name,
    details: { status: status_name },
  });
}

function describe({ output }: CommandResult, error: Envelope): Envelope {
  const fault = "infrastructure";
  if (error.name !== "CommandFailed") return { ...error, fault, retryable: error.name === "CommandTimedOut" };
  const words = wordsOf(output) || error.message;
  if (JOBS_FAULT.test(output))
    return toEnvelope({ name: "MaasError", message: words, fault: "user", retryable: false });
  const known = rootCause(error);
  // A connection's failure has a root that is worded the same for every tool.
  const cause = known.details?.address ? known : null;
  return toEnvelope({
    name: "MaasError",
    message: words,
    cause,
    fault,
    retryable: MAY_CLEAR.test(words) || known.retryable === true,
  });
}

/** The body of MAAS's reply, without the JSON, HTML, usage text or traceback around it. */
function wordsOf(output: string): string {
  const text = output.trim();
  if (/^usage:|^Traceback/m.test(text)) return text.slice(text.lastIndexOf("\n") + 1);
  try {
    return Object.values(z.record(z.string(), z.array(z.string())).parse(JSON.parse(text)))
      .flat()
      .join(" ");
  } catch {
    return (text.startsWith("<") ? text.replace(/<[^<>]*>/g, " ") : text).replace(/\s+/g, " ").trim();
  }
}
