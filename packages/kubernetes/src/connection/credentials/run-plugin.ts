import { spawn } from "node:child_process";
import { once } from "node:events";
import { Socket } from "node:net";
import { delimiter, isAbsolute, join } from "node:path";
import type { Readable } from "node:stream";
import { isatty } from "node:tty";
import { toEnvelope } from "@failform/error-envelope";
import { isExecutableFile } from "@failform/runtime/executable-file";
import { onAbort, pause } from "@failform/runtime/timers";
import type { ExecSettings } from "../access.js";
import { unavailable } from "./source.js";

interface Run {
  title: string;
  interactive: boolean;
  signal: AbortSignal;
}

const MAX_OUTPUT = 2 ** 20;
const MAX_WORDS = 4000;
const HOLD_MS = 1000;
const LAST_WORDS_MS = 100;

/**
 * Gives the plugin's standard output. Not `runCommand`, whose own process group could not read the
 * terminal. The plugin never keeps this process alive, and ends with it.
 */
export async function runPlugin(exec: ExecSettings, { title, interactive, signal }: Run): Promise<string> {
  let output = "";
  let ending: string | undefined;
  let messages: Messages | undefined;
  let release: (() => void) | undefined;
  try {
    const child = spawn(locate(exec.command), exec.args, {
      env: { ...process.env, ...exec.env },
      stdio: [interactive ? "inherit" : "ignore", "pipe", isatty(2) ? "inherit" : "pipe"],
    });
    const end = (): void => {
      child.kill("SIGKILL");
      child.stdout?.destroy();
    };
    const unlink = onAbort(signal, end);
    process.once("exit", end);
    release = () => {
      unlink();
      process.off("exit", end);
    };
    child.unref();
    for (const pipe of [child.stdout, child.stderr]) if (pipe instanceof Socket) pipe.unref();
    messages = child.stderr ? holdMessages(child.stderr) : undefined;
    child.stdout?.setEncoding("utf8").on("data", (text: string) => {
      output += text;
      if (output.length > MAX_OUTPUT) end();
    });
    // Not "close": a browser or an agent that it started may hold its stderr for hours.
    await Promise.all([once(child, "exit"), child.stdout && once(child.stdout, "close")]);
    if (output.length > MAX_OUTPUT) ending = "printed more than 1 MiB";
    else if (child.signalCode) ending = `was ended by ${child.signalCode}`;
    else if (child.exitCode !== 0) ending = `failed with exit code ${child.exitCode}`;
  } catch (error) {
    const cause = toEnvelope(error, { stack: false });
    const fault = cause.code === "ENOENT" ? "was not found" : "cannot be started";
    throw unavailable(`${title} ${fault}`, { cause, hint: exec.installHint });
  } finally {
    release?.();
  }

  const words = await messages?.finish(!ending);
  if (!ending) return output;
  const cause = words ? toEnvelope(words, { stack: false }) : undefined;
  throw unavailable(`${title} ${ending}`, { cause });
}

interface Messages {
  finish(succeeded: boolean): Promise<string>;
}

/**
 * What a plugin says goes to our stderr, as it may be an address to log in at. It is held for a moment
 * first, so that the words of one that fails at once appear only in its failure, where they are masked.
 */
function holdMessages(stderr: Readable): Messages {
  let words = "";
  let held = true;
  const show = (): void => {
    if (held && words) process.stderr.write(words);
    held = false;
  };
  const timer = setTimeout(show, HOLD_MS).unref();
  const closed = new Promise((resolve) => stderr.once("close", resolve));
  stderr.setEncoding("utf8").on("data", (text: string) => {
    words = (words + text).slice(-MAX_WORDS);
    if (!held) process.stderr.write(text);
  });
  return {
    async finish(succeeded) {
      clearTimeout(timer);
      if (succeeded) show();
      else await Promise.race([closed, pause(LAST_WORDS_MS)]);
      return words.trim();
    },
  };
}

/** kubectl looks in its own PATH, and `spawn` would look in the one that the plugin is given. */
function locate(command: string): string {
  const folders = isAbsolute(command) ? [] : (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  return folders.map((folder) => join(folder, command)).find(isExecutableFile) ?? command;
}
