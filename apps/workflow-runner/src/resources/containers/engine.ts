// Docker and podman, through their command lines.
import { randomUUID } from "node:crypto";
import { chmod, open } from "node:fs/promises";
import { type Envelope, Failure, toEnvelope } from "@failform/error-envelope";
import { type CommandOptions, type CommandResult, runCommand } from "@failform/exec";
import { fieldOf, type Json, parseJson } from "../../data/json.js";
import { StateError } from "../../failures/state-error.js";
import { failureOf, interruption, privateFiles, resultOf, type WriteFile } from "../process-io.js";
import type { Task } from "../../engine/task.js";
import type { ContainerRunner } from "./containers.js";
import { creationFailure, engineFailure, startFailure } from "../../failures/from-engine.js";
import { passVariables } from "./engine-variables.js";
import { labelsFor, namesFor, STOP_SECONDS } from "./runner.js";
import { PODMAN_FLAGS, type RunnerOptions } from "./options.js";

type Program = "docker" | "podman";

/** One attempt's use of an engine. */
interface Session {
  program: Program;
  task: Task;
  labels: string[];
  call(args: string[], options?: CommandOptions): Promise<CommandResult>;
}

const ERROR_FILE = "/run/failform-error.json";
const SWITCHES = ["noout", "syslog", "transient-store"];
// These would hide or bury the output of a command whose output is read.
const OUTPUT_FLAGS = ["noout", "log-level"];
const QUERY_MS = 60_000;

export function openEngine(program: Program, options: RunnerOptions): ContainerRunner {
  const flags = [
    ...(options["pull-policy"] ? ["--pull", options["pull-policy"]] : []),
    ...(options.network === "host" ? ["--network", "host"] : []),
  ];
  return {
    run(image, task) {
      const labels = Object.entries(labelsFor(task)).flatMap((label) => ["--label", label.join("=")]);
      const call: Session["call"] = (args, more) =>
        runCommand(program, [...globalFlags(options, Boolean(more?.capture)), ...args], {
          label: `${program} ${args[0]}`,
          secrets: task.secrets.values,
          ...more,
        });
      return runContainer(image, flags, { program, task, labels, call });
    },
  };
}

function globalFlags(options: RunnerOptions, isOutputRead: boolean): string[] {
  return PODMAN_FLAGS.flatMap((name) => {
    const value = options[name];
    if (value === undefined || (isOutputRead && OUTPUT_FLAGS.includes(name))) return [];
    return SWITCHES.includes(name) ? [`--${name}=${value !== "false"}`] : [`--${name}`, value];
  });
}

// Created and then started, so that what the engine says about a pull is never taken for the task's log.
async function runContainer(image: string, flags: string[], session: Session): Promise<Json | undefined> {
  const { task, call, labels } = session;
  const { signal } = task;
  const container = namesFor(image).unique;
  const details = { image, container };
  const write = await privateFiles(task);
  const errorFile = await write("error", "");
  // The container's user may be anyone. Nobody else can reach into the folder.
  await chmod(errorFile, 0o666);
  const variables = await passVariables(task, write);
  const creation = [
    ...["create", "--name", container, "--stop-timeout", String(STOP_SECONDS), ...labels, ...flags],
    ...variables.flags,
    ...(await passCredentials(session, write)),
    ...["--volume", `${errorFile}:${ERROR_FILE}:z`, "--env", `FAILFORM_ERROR_FILE=${ERROR_FILE}`, image],
  ];

  // A pull does not count against HeartbeatSeconds.
  const pulling = setInterval(task.heartbeat, 250);
  const created = await call(creation, { signal, env: variables.inherited });
  clearInterval(pulling);
  if (!created.error || signal.aborted)
    removeLater(session, `container ${container}`, ["rm", "--force", "--volumes", container]);
  if (signal.aborted) throw interruption(task, created.output, { ...details, waitingFor: "the image" });
  if (created.error) throw creationFailure(created, created.error, details);

  const ran = await call(["start", "--attach", container], {
    signal,
    mergeOutput: true,
    capture: "tail",
    killAfterMs: STOP_SECONDS * 1000,
    onOutput: task.heartbeat,
  });
  if (signal.aborted) throw interruption(task, ran.stdout, details);
  if (!ran.error) return resultOf(ran.stdout);
  throw await whyFailed(session, ran, ran.error, errorFile, details);
}

async function passCredentials(session: Session, write: WriteFile): Promise<string[]> {
  const { program, task, call, labels } = session;
  if (!task.credentials) return [];
  // A file for podman too, which refuses the socket that Node.js makes a child's standard input.
  const file = await write("credentials", JSON.stringify(task.credentials));
  if (program === "docker")
    return ["--volume", `${file}:/run/secrets:z`, "--env", "_CREDENTIALS=/run/secrets"];

  const id = randomUUID();
  const secret = `failform-${id}`;
  // Not cancelled halfway, which would leave it unknown whether there is a secret to remove.
  const created = await call(["secret", "create", ...labels, secret, file], { timeoutMs: QUERY_MS });
  if (created.error) throw engineFailure(created, created.error, {});
  removeLater(session, `secret ${secret}`, ["secret", "rm", secret]);
  return ["--secret", `${secret},target=${id}`, "--env", `_CREDENTIALS=/run/secrets/${id}`];
}

async function whyFailed(
  { task, call }: Session,
  ran: CommandResult,
  error: Envelope,
  errorFile: string,
  details: { image: string; container: string },
): Promise<StateError> {
  const inspected = await call(["inspect", "--format", "{{json .State}}", details.container], {
    capture: true,
    timeoutMs: QUERY_MS,
  });
  const state = parseJson(inspected.stdout);
  const [status, exitCode] = [fieldOf(state, "Status"), Number(fieldOf(state, "ExitCode"))];
  if (fieldOf(state, "OOMKilled") === true)
    return new StateError("OOMKilled", "the container ran out of memory and was killed", {
      details: { ...details, exitCode },
    });
  if (status === "created" || status === "configured") return startFailure(ran, details);
  if (status !== "exited" && status !== "stopped") return engineFailure(ran, error, details);
  return failureOf(task, {
    message: `the container exited with code ${exitCode}`,
    log: ran.stdout,
    reported: await readReport(errorFile, task),
    details: { ...details, exitCode },
  });
}

async function readReport(path: string, { secrets }: Task): Promise<Envelope | undefined> {
  const file = await open(path).catch(() => undefined);
  // One read, as the container decides how large it is.
  const read = await file?.read({ buffer: Buffer.alloc(2 ** 16) }).finally(() => file.close());
  const report = parseJson(read?.buffer.toString("utf8", 0, read.bytesRead) ?? "");
  const isReport = typeof (fieldOf(report, "message") ?? fieldOf(report, "Error")) === "string";
  return isReport ? toEnvelope(report, { secrets: secrets.values }) : undefined;
}

function removeLater({ task, call }: Session, what: string, args: string[]): void {
  task.defer(async () => {
    const { error, output } = await call(args, { timeoutMs: QUERY_MS });
    if (error && !/no such (?:container|secret)|no container with/i.test(output))
      throw new Failure("CleanupFailed", `${what} could not be removed`, { phase: "cleanup", cause: error });
  });
}
