// What only shows on a terminal, through a real one from script(1).
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { root, scratch } from "@failform/test-support/executables";
import { eventually } from "@failform/test-support/receiver";
import { startSshd } from "@failform/test-support/sshd";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";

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
  const type = (keys) => child.stdin.write(keys) && child;
  return { shows, type, hangUp: () => child.kill("SIGKILL"), interrupt: () => type("\x03") };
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

test("a wrapped ssh can prompt", async () => {
  const sshd = await startSshd();
  onTestFinished(sshd.stop);
  const cwd = scratch({ "ssh.sh": `#!/bin/sh\n${sshd.client()}` });
  const ssh = "./ssh.sh -o UserKnownHostsFile=known 127.0.0.1 'echo $((6 * 7))'";
  const terminal = onTerminal(`failform run -- ${ssh} </dev/null`, cwd);
  await terminal.shows(/continue connecting/);
  expect(await terminal.type("yes\n")).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/^42\r?$/m),
  });
});

test("a wrapped command gets one Ctrl-C, stops for Ctrl-Z, and reads on", async () => {
  const script = `#!/usr/bin/env node
    let count = 0;
    process.on("SIGINT", () => console.log("heard " + ++count));
    process.stdin.on("data", (line) => console.log("read " + String(line).trim() + " after " + count) || process.exit());
    console.log("ready");`;
  const terminal = onTerminal("bash --norc -i", scratch({ "ask.sh": script }));
  terminal.type("failform run -- ./ask.sh\n");
  await terminal.shows(/ready/);
  terminal.interrupt();
  await terminal.shows(/heard 1/);
  terminal.type("\x1a");
  await terminal.shows(/Stopped/);
  terminal.type("fg; exit\n");
  await terminal.shows(/exit\r\n.*\r?failform run/);
  expect(await terminal.type("this\n")).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("read this after 1"),
  });
});

test("Ctrl-C ends a loop of wrapped commands", async () => {
  const loop = '#!/bin/bash\nfor n in 1 2; do failform run -- sh -c "echo round $n; exec sleep 600"; done';
  const terminal = onTerminal("./loop.sh", scratch({ "loop.sh": loop }));
  await terminal.shows(/round 1/);
  expect((await terminal.interrupt()).stdout).toMatch(/received SIGINT(?![\s\S]*round 2)/);
});

test("what a wrapped command does to the terminal stays", async () => {
  const terminal = onTerminal("sh -c 'failform run -- stty -echo; stty'", root);
  await terminal.shows(/-echo\s/);
});

test("a terminal that is hung up does not crash the wrapper", async () => {
  const script = `#!/bin/sh
    trap '' HUP
    failform run -- sh -c 'echo ready; while [ -t 0 ]; do sleep 0.05; done'
    echo $? >status`;
  const cwd = scratch({ "wait.sh": script });
  const terminal = onTerminal("./wait.sh", cwd);
  await terminal.shows(/ready/);
  terminal.hangUp();
  await eventually(() => expect(readFileSync(join(cwd, "status"), "utf8")).toBe("0\n"));
});
