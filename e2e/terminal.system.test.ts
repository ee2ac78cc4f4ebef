// What only shows on a terminal, through a real one from script(1).
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { root, scratch } from "./support/executables.js";
import { eventually } from "./support/receiver.js";

function onTerminal(command, cwd) {
  const PATH = join(root, "node_modules/.bin") + delimiter + process.env.PATH;
  const env = { PATH, TERM: "xterm", NO_COLOR: "1", SHELL: "/bin/sh", XDG_STATE_HOME: scratch() };
  const child = execa("script", ["-qefc", `exec ${command}`, "/dev/null"], { cwd, env, reject: false });
  onTestFinished(() => void child.kill());
  let screen = "";
  child.stdout.on("data", (chunk) => {
    screen += chunk;
  });
  const shows = (pattern) =>
    eventually(() => {
      expect(screen).toMatch(pattern);
      return pattern.exec(screen);
    });
  return { shows, interrupt: () => child.stdin.write("\x03") && child };
}

test("the demo keeps its inbox serving until Ctrl-C", async () => {
  const terminal = onTerminal("node scripts/demo/main.mjs", root);
  await terminal.shows(/A release crashes/);
  const [, url] = await terminal.shows(/See them at (\S+) /);
  expect((await (await fetch(`${url}/v1/causes`)).json()).results).toHaveLength(4);
  expect((await terminal.interrupt()).exitCode).toBe(0);
  await expect(fetch(`${url}/healthz`)).rejects.toThrow("fetch failed");
});

test("a workflow has a live row for each state, and Ctrl-C ends it", async () => {
  const States = { First: { Type: "Pass", Next: "Nap" }, Nap: { Type: "Wait", Seconds: 600, End: true } };
  const cwd = scratch({ "nap.json": JSON.stringify({ StartAt: "First", States }) });
  const terminal = onTerminal("failform-workflow-runner nap.json", cwd);
  await terminal.shows(/✓ First .*\r\n… Nap +[1-9]/);
  expect((await terminal.interrupt()).stdout).toMatch(/✗ Nap .*Interrupted/);
});
