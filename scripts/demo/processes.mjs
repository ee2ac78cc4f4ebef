import { runCommand } from "@failform/exec";

/** @typedef {{env: Record<string, string>, signal: AbortSignal}} Setting */

/**
 * Runs an executable with `--json`, and gives the `error` of its result line.
 * @param {string} command
 * @param {Setting} setting
 * @returns {Promise<import("@failform/error-envelope").Envelope | null>}
 */
export async function runToResult(command, setting) {
  const [program = "", ...args] = command.split(" ");
  const result = await runCommand(program, [...args, "--json"], {
    ...setting,
    capture: true,
    timeoutMs: 120_000,
  });
  if (result.stdout === "" || setting.signal.aborted) throw result.error;
  return JSON.parse(result.stdout).error;
}

/**
 * @param {string} command
 * @param {Setting} setting
 * @returns {Promise<{url: string, ended: Promise<unknown>, stop: () => Promise<unknown>}>}
 */
export function startServer(command, { env, signal }) {
  const [program = "", ...args] = command.split(" ");
  const controller = new AbortController();
  signal.addEventListener("abort", () => controller.abort());
  return new Promise((resolve, reject) => {
    let printed = "";
    const ended = runCommand(program, args, {
      env,
      signal: controller.signal,
      killAfterMs: 30_000,
      onOutput(text, stream) {
        if (stream === "stdout") printed += text;
        const url = /^listening on (\S+)\n/m.exec(printed)?.[1];
        if (url) resolve({ url, ended, stop });
      },
    });
    const stop = () => {
      controller.abort();
      return ended;
    };
    void ended.then(({ error }) => reject(error));
  });
}
