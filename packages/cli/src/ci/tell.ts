import { constants, fstatSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isInGitHubActions, type Session } from "@failform/cli-kit";
import { rootCause, toEnvelope } from "@failform/error-envelope";
import { sanitize, secretsIn } from "@failform/error-envelope/text";
import { makeFolderSync } from "@failform/runtime/make-folder";
import { withFile } from "@failform/runtime/with-file";
import { oneLine } from "@failform/runtime/words";
import { annotationsOf, isAnnotatedIn } from "./annotations.js";
import { type Case, type Cause, causesOf } from "./cases.js";
import { junitOf } from "./junit.js";
import { summaryOf } from "./summary.js";

export interface CiResult {
  /** The command, such as `failform kube wait`. */
  suite: string;
  /** The path given to `--junit`. */
  junit?: string;
  /** The most important failure first. */
  cases: Case[];
  /** Masked along with the environment's. */
  secrets?: string[];
  /** Adds no summary unless something failed. */
  quietSuccess?: boolean;
  /** What a nested `failform` printed. A cause that it has annotated is not told to GitHub again. */
  nestedOutput?: string;
}

// GitHub drops the whole of a step's summary if it is larger.
const SUMMARY_BYTES = 2 ** 20;
const NAME_LENGTH = 200;
// A named pipe that nobody reads must not keep us waiting.
const WRITE = constants.O_WRONLY | constants.O_CREAT | constants.O_NONBLOCK;

/** Writes the JUnit file, and under GitHub Actions the annotations and the summary. Leaves the exit code alone. */
export async function tellCi(session: Session, result: CiResult): Promise<void> {
  const { suite, junit, quietSuccess, nestedOutput = "" } = result;
  if (junit === undefined && !isInGitHubActions()) return;
  const secrets = [...(result.secrets ?? []), ...secretsIn(process.env)];
  const cases = await Promise.all(result.cases.map((each) => masked(each, secrets)));

  function tryWriting(what: string, write: () => void): void {
    try {
      write();
    } catch (error) {
      session.log(`failform: cannot write ${what}: ${toEnvelope(error, { secrets }).message}`);
    }
  }

  if (junit !== undefined) tryWriting("the JUnit file", () => writeJunit(junit, junitOf(suite, cases)));
  if (!isInGitHubActions()) return;

  const causes = causesOf(cases).filter(
    (cause) => !isAnnotatedIn(nestedOutput, cause) && !isStopByParent(cause),
  );
  // On stderr, as stdout may be captured. The line before may be unfinished.
  if (causes.length > 0) process.stderr.write(`\n${annotationsOf(suite, causes).join("\n")}\n`);

  const path = process.env.GITHUB_STEP_SUMMARY;
  if (!path || (quietSuccess && causes.length === 0)) return;
  tryWriting("the job summary", () =>
    withFile(path, WRITE | constants.O_APPEND, (file) => {
      const summary = summaryOf(suite, cases, causes, SUMMARY_BYTES - fstatSync(file).size);
      if (summary) writeFileSync(file, summary);
      else session.log("failform: cannot write the job summary: it would pass GitHub's 1 MiB for a step");
    }),
  );
}

async function masked({ name, error, skipped, durationMs }: Case, secrets: string[]): Promise<Case> {
  return {
    name: oneLine(sanitize(name, secrets), NAME_LENGTH),
    // As `session.finish` does, so that the root cause is the one on the terminal.
    error: error && (await import("@failform/diagnose")).recognise(error, { secrets }),
    skipped: skipped && sanitize(skipped, secrets),
    durationMs,
  };
}

/** The `failform` that wraps this one knows why, such as its timeout, and will say so. */
function isStopByParent({ error }: Cause): boolean {
  return Boolean(process.env.FAILFORM_ERROR_FILE) && rootCause(error).name === "Interrupted";
}

function writeJunit(path: string, xml: string): void {
  makeFolderSync(dirname(path));
  // Whoever collects it may be another user, outside our container.
  withFile(path, WRITE | constants.O_TRUNC, (file) => writeFileSync(file, xml), 0o666);
}
