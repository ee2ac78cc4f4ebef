import { existsSync } from "node:fs";
import type { Plan } from "../start/plan.js";
import { type Exit, NO_EXIT } from "../terminate/exit.js";

/** What a program would have from its parent, but cannot have from Node.js. */
export interface Inheritance {
  /** The open ones above 2. They are closed here once the command has them. */
  descriptors?: number[];
  /** Which of 0, 1 and 2 were closed. Node.js opens /dev/null in their place. */
  closedStreams?: number[];
  /** By number. Node.js resets them as it starts, and again in a child. */
  ignoredSignals?: number[];
  /** The soft limit, which Node.js raises to the hard one. */
  openFiles?: number;
  /** Each `NAME=value` of the environment that is not UTF-8. */
  rawVariables?: Buffer[];
}

const SHELL_NAME = /^[A-Za-z_]\w*$/;
const SET_BY_SHELLS = ["PWD", "OLDPWD", "IFS", "PS1", "PS2"];

/**
 * Puts a shell before the command, where only a shell can set it up as it would be bare. The shell becomes
 * the command, so no process stands between.
 */
export function throughShell(
  plan: Plan,
  words: (string | Buffer)[],
  { descriptors = [], closedStreams = [], ignoredSignals = [], openFiles, rawVariables = [] }: Inheritance,
  mergeOutput: boolean,
): Plan {
  const raw = rawVariables.filter((entry) => {
    const [name, value] = split(entry);
    return plan.env[String(name)] === String(value);
  });
  const setup = [
    ...(ignoredSignals.length > 0 ? [`trap '' ${ignoredSignals.join(" ")}`] : []),
    ...(openFiles === undefined ? [] : [`ulimit -S -n ${openFiles}`]),
    ...(mergeOutput && plan.stdio[2] === "pipe" ? ["exec 2>&1"] : []),
    ...closedStreams.map((stream) => `exec ${stream}>&-`),
    // systemd's sockets are for the process that this names.
    ...(descriptors.length > 0 && plan.env.LISTEN_PID === String(process.pid) ? ["LISTEN_PID=$$"] : []),
  ];
  if (setup.length + raw.length === 0 && words.every((word) => typeof word === "string")) return plan;

  const variables = new Map<string, Buffer>();
  for (const [name, value] of Object.entries(plan.env)) {
    if (!SHELL_NAME.test(name) || SET_BY_SHELLS.includes(name))
      variables.set(name, Buffer.from(`${name}=${value}`));
  }
  for (const entry of raw) variables.set(String(split(entry)[0]), entry);
  const assignments = (isShellName: boolean): string[] =>
    [...variables].flatMap(([name, entry]) => (SHELL_NAME.test(name) === isShellName ? [quote(entry)] : []));
  // dash drops a name such as `a.b`. `env` takes it, but would take a program with "=" in its name as one too.
  const unusual = assignments(false);
  const before = unusual.length > 0 ? ["/usr/bin/env", "--", ...unusual] : [];
  if (unusual.length > 0 && plan.command.includes("=")) before.push("nice -n 0");
  const all = words.every((word) => typeof word === "string")
    ? ['"$@"']
    : words.map((word, index) => (typeof word === "string" ? `"\${${index + 1}}"` : quote(word)));

  const script = [
    "unset FAILFORM_SETUP PWD",
    `set -- ${[...before, ...all].join(" ")}`,
    // BusyBox may be built to run a program of its own that has the same name. It then gives no path for any.
    `[ "$(command -v env)" = env ] && [ "$1" = "\${1#*[/=]}" ] && set -- /usr/bin/env -- "$@"`,
    ...assignments(true).map((assignment) => `export ${assignment}`),
    ...setup,
    // Only a shell that could not become the command is still there to run this.
    ...(plan.env.FAILFORM_ERROR_FILE ? [`trap ': >"$FAILFORM_ERROR_FILE.unstarted"' EXIT`] : []),
    'exec "$@"',
  ];
  const kept = Object.entries(plan.env).filter(([name]) => SHELL_NAME.test(name));
  // In the environment, as it may hold secrets and any user can read arguments.
  const env = { ...Object.fromEntries(kept), FAILFORM_SETUP: script.join("\n") };
  const args = ["-c", 'eval "$FAILFORM_SETUP"', "failform", plan.command, ...plan.args];
  return { ...plan, command: "/bin/sh", args, env };
}

/** How it ended, if that was the shell failing to become the command. */
export function notStarted({ exitCode }: Exit, { env }: Plan): Exit | undefined {
  if (!env.FAILFORM_ERROR_FILE || !existsSync(`${env.FAILFORM_ERROR_FILE}.unstarted`)) return undefined;
  const code = exitCode === 127 ? "ENOENT" : "ENOEXEC";
  return { ...NO_EXIT, startError: Object.assign(new Error(code), { code }) };
}

function split(entry: Buffer): [name: Buffer, value: Buffer] {
  const at = entry.indexOf("=");
  return [entry.subarray(0, at), entry.subarray(at + 1)];
}

/** Any bytes as one word of a script that is all ASCII. */
function quote(bytes: Buffer): string {
  const octal = (run: string): string =>
    [...run].map((byte) => `\\${byte.charCodeAt(0).toString(8)}`).join("");
  const text = bytes.toString("latin1").replaceAll("'", "'\\''");
  return `'${text.replace(/[\x80-\xff]+/g, (run) => `'"$(printf '${octal(run)}')"'`)}'`;
}
