import { execFileSync } from "node:child_process";
import { constants, existsSync, symlinkSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { rootCause } from "@failform/error-envelope";
import { isRunning, root, scratch } from "@failform/test-support/executables";
import { afterEach, describe, expect, it, vi } from "vitest";
import { runCommand } from "../src/index.js";
import { maskBytes } from "../src/output/mask-bytes.js";

const sh = (script, options) => runCommand("sh", ["-c", script], options);
const pidsIn = (text) => text.match(/^\d+$/gm).map(Number);

/** Cancels once the script has printed "ready", so that no test races a timer against a start. */
function cancelledWhenReady(script, options) {
  const controller = new AbortController();
  const onOutput = (text) => text.includes("ready") && controller.abort(new Error("job withdrawn"));
  return sh(script, { signal: controller.signal, onOutput, ...options });
}

afterEach(() => vi.unstubAllEnvs());

it.each([
  ["module", 'import "@failform/exec"; import { readFileSync } from "node:fs";'],
  ["commonjs", 'require("@failform/exec"); const { readFileSync } = require("node:fs");'],
])("leaves its host's standard input blocking until the host streams it (%s)", (type, imports) => {
  const program = `${imports}
    const flags = () => parseInt(/flags:\\s*(\\d+)/.exec(readFileSync("/proc/self/fdinfo/0", "utf8"))[1], 8);
    const show = () => console.log(flags() & ${constants.O_NONBLOCK} ? "non-blocking" : "blocking");
    show();
    process.stdin.on("end", show).pipe(process.stdout);`;
  const options = { cwd: root, input: "in\n", encoding: "utf8" };
  expect(execFileSync(process.execPath, [`--input-type=${type}`, "-e", program], options)).toBe(
    "blocking\nin\nnon-blocking\n",
  );
});

describe("a command that succeeds", () => {
  it("has no error, and gets its input, folder and variables", async () => {
    const cwd = scratch();
    const result = await sh('cat; echo " $A $PWD"', { input: "in", cwd, env: { A: "a" }, capture: true });
    expect(result).toMatchObject({ error: null, exitCode: 0, signal: null, stdout: `in a ${cwd}\n` });
  });

  it("takes arguments as text, never as shell", async () => {
    expect((await runCommand("echo", ["$(id); `id` *"])).output).toBe("$(id); `id` *\n");
  });

  it("can write to /dev/stderr, and keeps the order of merged streams", async () => {
    const result = await sh("for n in 1 2 3; do echo o$n; echo e$n >/dev/stderr; done", {
      mergeOutput: true,
    });
    expect(result.output).toBe("o1\ne1\no2\ne2\no3\ne3\n");
  });

  it("does not inherit where and how its parent reports", async () => {
    for (const name of [
      "FAILFORM_REPORT",
      "FAILFORM_REPORT_TOKEN",
      "FAILFORM_DATABASE",
      "FAILFORM_ERROR_FILE",
    ]) {
      vi.stubEnv(name, "of-the-parent");
    }
    expect((await sh("env", { env: process.env })).output).not.toContain("of-the-parent");
    expect((await sh("echo $FAILFORM_REPORT", { env: { FAILFORM_REPORT: "own" } })).output).toBe("own\n");
  });

  it("follows a link in its folder's path as the system does", async () => {
    const folder = scratch({ "releases/1/app": "" });
    symlinkSync("releases/1", join(folder, "current"));
    expect((await runCommand("ls", [], { cwd: `${folder}/current/..` })).output).toBe("1\n");
  });

  it("runs under a CommonJS loader that takes no ES module", () => {
    const program = `require("@failform/exec").runCommand("echo", ["ran"], { passThrough: true })`;
    const args = ["--no-experimental-require-module", "-e", program];
    expect(execFileSync(process.execPath, args, { cwd: root, encoding: "utf8" })).toBe("ran\n");
  });

  it("runs in a folder that has been deleted", () => {
    const program = `const { runCommand } = require("@failform/exec");
      process.chdir(process.argv[1]);
      require("fs").rmdirSync(process.argv[1]);
      runCommand("echo", ["here"]).then(({ output }) => process.stdout.write(output));`;
    expect(execFileSync(process.execPath, ["-e", program, scratch()], { encoding: "utf8" })).toBe("here\n");
  });

  it("still runs when there is no temporary folder", async () => {
    vi.stubEnv("TMPDIR", "/nonexistent");
    expect(await sh("echo err >/dev/stderr")).toMatchObject({ error: null, output: "err\n" });
  });
});

describe("each way to fail has its own name", () => {
  it("not found", async () => {
    const { error, exitCode } = await runCommand("no-such-program", [], { phase: "build" });
    expect(error).toMatchObject({
      name: "CommandNotFound",
      message: '"no-such-program" was not found on the PATH',
      phase: "build",
    });
    expect(exitCode).toBeNull();
  });

  it("not executable", async () => {
    const cwd = scratch({ plain: "echo", "crlf.sh": "#!/bin/sh\r\necho\r\n" });
    const messages = [];
    for (const command of ["./plain", "./crlf.sh", cwd]) {
      const { error } = await runCommand(command, [], { cwd });
      expect(error.name).toBe("CommandNotExecutable");
      messages.push(error.message);
    }
    expect(messages).toEqual([
      '"./plain" is not executable',
      'the interpreter of "./crlf.sh" was not found',
      `"${cwd}" is a folder`,
    ]);
  });

  it("tells those apart on the PATH too", async () => {
    const PATH = scratch({ plain: "echo", "crlf.sh": "#!/bin/sh\r\n", "folder/file": "" });
    const messageOf = async (command) => (await runCommand(command, [], { env: { PATH } })).error.message;
    expect(await Promise.all(["plain", "crlf.sh", "folder"].map(messageOf))).toEqual([
      '"plain" is not executable',
      'the interpreter of "crlf.sh" was not found',
      '"folder" was not found on the PATH',
    ]);
  });

  it("cannot start", async () => {
    expect((await sh("true", { cwd: "/nonexistent" })).error).toMatchObject({
      name: "CommandNotStarted",
      message: expect.stringContaining('"/nonexistent"'),
    });
    expect((await sh("a\0b")).error).toMatchObject({
      name: "CommandNotStarted",
      message: expect.stringMatching(/null bytes$/),
    });
  });

  it("does not quote a variable that cannot be passed", async () => {
    const { error } = await sh("true", { env: { PIN: "sword\0fish" } });
    expect(error.message).toMatch(/PIN.* without null bytes$/);
  });

  it("has no file descriptor left, at whichever step, which does not end this process", () => {
    const script = `import { closeSync, openSync } from "node:fs";
      import { runCommand } from "@failform/exec";
      const held = [];
      try { for (;;) held.push(openSync("/dev/null")); } catch {}
      const outcomes = new Set();
      for (const descriptor of held.slice(0, 20)) {
        const { error, output } = await runCommand("echo", ["ran"]);
        outcomes.add(error ? error.code + ": " + error.message : output);
        closeSync(descriptor);
      }
      console.log(JSON.stringify([...outcomes]));`;
    const args = ["-c", 'ulimit -n 512; exec "$0" --input-type=module -e "$1"', process.execPath, script];
    expect(JSON.parse(execFileSync("sh", args, { cwd: root, encoding: "utf8" }))).toEqual([
      'EMFILE: "echo" could not be started: this process has too many open files',
      "ran\n",
    ]);
  });

  it("an exit code, explained from the output", async () => {
    const { error } = await sh("echo start; echo 'error: the widget is missing' >&2; echo done; exit 3");
    expect(error).toMatchObject({
      name: "CommandFailed",
      message: '"sh" exited with code 3',
      details: { exitCode: 3 },
    });
    expect(rootCause(error).message).toContain("the widget is missing");
  });

  it("an exit code with nothing to explain it", async () => {
    expect((await sh("echo all is well; exit 1")).error).toMatchObject({
      cause: null,
      excerpt: "all is well",
    });
  });

  it("a signal", async () => {
    expect(await sh("kill -USR1 $$")).toMatchObject({
      error: { name: "CommandKilled" },
      exitCode: null,
      signal: "SIGUSR1",
    });
  });

  it("a real-time signal, which Node.js takes for exit 0", async () => {
    let pid = 0;
    const onSpawn = (started) => (pid = started);
    const onOutput = () => process.kill(pid, 35);
    expect(await sh("echo ready; exec sleep 600", { onSpawn, onOutput })).toMatchObject({
      error: { name: "CommandKilled", message: '"sh" was killed by real-time signal 35' },
      exitCode: null,
      signal: "SIG35",
    });
  });

  it("a timeout, even when the command then exits 0", async () => {
    const { error } = await sh("trap 'exit 0' TERM; while :; do echo busy; sleep 0.05; done", {
      timeoutMs: 500,
      silenceMs: 30_000,
    });
    expect(error).toMatchObject({ name: "CommandTimedOut", message: '"sh" did not finish within 0.5 s' });
  });

  it("silence", async () => {
    expect((await sh("sleep 600", { silenceMs: 100, timeoutMs: 2 ** 40 })).error.name).toBe("CommandSilent");
  });

  it("cancellation, with its reason; and with the last error only as a guess", async () => {
    const { error } = await cancelledWhenReady("echo ready; sleep 600");
    expect(error).toMatchObject({ name: "CommandCancelled", cause: { message: "job withdrawn" } });
    const killed = (await sh("echo 'error: lock is held'; kill -KILL $$")).error;
    expect(killed).toMatchObject({
      cause: null,
      possibleCause: { message: expect.stringContaining("lock is held") },
    });
  });

  it("cancellation before the start runs nothing", async () => {
    const cwd = scratch();
    expect((await sh("touch ran", { cwd, signal: AbortSignal.abort() })).error.name).toBe("CommandCancelled");
    expect(existsSync(join(cwd, "ran"))).toBe(false);
  });

  it("output that cannot be taken", async () => {
    const { error } = await sh("echo a; sleep 600", {
      onOutput: () => Promise.reject(new Error("log disk is full")),
    });
    expect(error).toMatchObject({ name: "CommandOutputFailed", cause: { message: "log disk is full" } });
  });
});

describe("ending a command", () => {
  it("ends its whole group, with KILL for what ignores TERM", async () => {
    const script = "trap '' TERM; sleep 600 & echo $!; echo $$; echo ready; wait";
    const result = await cancelledWhenReady(script, { killAfterMs: 100 });
    expect(result.signal).toBe("SIGKILL");
    expect(pidsIn(result.output).map(isRunning)).toEqual([false, false]);
  });

  it("lets it clean up on TERM, and keeps what it prints then", async () => {
    const result = await cancelledWhenReady(
      "trap 'echo tidied; exit 1' TERM; echo ready; while :; do sleep 0.05; done",
    );
    expect(result.output).toContain("tidied");
  });

  it("ends an orphan that left the group", async () => {
    const detach =
      'const c = require("child_process").spawn("sleep", ["600"], {detached: true, stdio: "ignore"}); c.unref(); console.log(String(c.pid))';
    const result = await cancelledWhenReady('"$NODE" -e "$DETACH"; echo ready; sleep 600', {
      env: { NODE: process.execPath, DETACH: detach },
    });
    expect(pidsIn(result.output).map(isRunning)).toEqual([false]);
  });

  it("does not wait for a grandchild that keeps the pipe open, and ends it only when asked", async () => {
    const [left] = pidsIn((await sh("sleep 600 & echo $!")).output);
    expect(isRunning(left)).toBe(true);
    process.kill(left);
    expect(pidsIn((await sh("sleep 600 & echo $!", { killLeftovers: true })).output).map(isRunning)).toEqual([
      false,
    ]);
    const talkative = await sh("yes >&2 & echo $!", { capture: true });
    process.kill(pidsIn(talkative.stdout)[0]);
    expect(talkative.error).toBeNull();
  });

  it("lets a leftover go on writing", async () => {
    const cwd = scratch();
    await sh("mkfifo go; (cat go; echo more; echo more >&2; touch alive) &", { cwd });
    await writeFile(join(cwd, "go"), "some\n");
    await vi.waitFor(() => expect(existsSync(join(cwd, "alive"))).toBe(true), 20_000);
  });

  it("keeps to its deadline when the reader of its output stalls after the exit", async () => {
    const { error } = await sh("echo a", { timeoutMs: 500, onOutput: () => new Promise(() => {}) });
    expect(error.name).toBe("CommandTimedOut");
  });

  it("ends it when the parent exits", async () => {
    const program =
      'require("@failform/exec").runCommand("sleep", ["600"], {onSpawn(pid) { console.log(String(pid)); process.exit() }})';
    const [pid] = pidsIn(
      execFileSync(process.execPath, ["-e", program], {
        encoding: "utf8",
        env: { ...process.env, TMPDIR: scratch() },
      }),
    );
    await vi.waitFor(() => expect(isRunning(pid)).toBe(false), 20_000);
  });
});

describe("output", () => {
  it("is kept as a bounded tail of whole lines, while a slow reader gets all of it", async () => {
    let lines = 0;
    const onOutput = async (text) => {
      await new Promise((resolve) => setTimeout(resolve, 2));
      lines += text.split("\n").length - 1;
    };
    const { output } = await runCommand("seq", ["300000"], { tailBytes: 20, onOutput });
    expect(output).toBe("299999\n300000\n");
    expect(lines).toBe(300_000);
  });

  it("keeps a character and a secret whole across chunks", async () => {
    const seen = [];
    const script =
      "printf 'a \\303'; sleep 0.1; printf '\\251 hun'; sleep 0.1; printf 'ter2 failed hun'; exit 1 # hunter2";
    const result = await sh(script, {
      secrets: ["hunter2"],
      capture: true,
      onOutput: (text) => seen.push(text),
    });
    expect(seen.join("")).toBe("a é *** failed hun");
    expect(result.stdout).toBe("a é hunter2 failed hun");
    expect(JSON.stringify([result.error, result.output])).not.toContain("hunter2");
  });

  it("passes on bytes that are not text while it masks", () => {
    const masked = maskBytes({ secrets: ["sécret"], mask: () => "█" });
    const [before, after] = [Buffer.from([0xff, 0xc3, 0]), Buffer.from([0x80, 0xfe])];
    expect(masked(Buffer.concat([before, Buffer.from("sécret"), after]), true)).toEqual(
      Buffer.concat([before, Buffer.from("█"), after]),
    );
  });

  it("takes another mask", async () => {
    expect(
      (await sh("echo key=ab", { secrets: ["ab"], mask: (secret) => `<${secret.length}>` })).output,
    ).toBe("key=<2>\n");
  });
});

describe("FAILFORM_ERROR_FILE", () => {
  const writing = (content, exit = 4) =>
    sh(`printf %s "$CONTENT" >"$FAILFORM_ERROR_FILE"; echo 'error: from the log'; exit ${exit}`, {
      env: { CONTENT: content },
    });

  it("supplies the cause, with its own phase", async () => {
    const { error, reported } = await writing(
      '{"name": "NoDisk", "message": "no disk", "phase": "flash", "cause": "unplugged"}',
    );
    expect(error).toMatchObject({
      details: { exitCode: 4 },
      cause: { name: "NoDisk", phase: "flash", cause: { message: "unplugged" } },
    });
    expect(reported).toEqual(error.cause);
  });

  it.each(["utf8", "utf16le"])(
    "is read in %s with a byte order mark, as PowerShell writes it",
    async (encoding) => {
      const cwd = scratch({ written: Buffer.from('\ufeff{"message": "no café"}\r\n', encoding) });
      const { reported } = await sh('cp written "$FAILFORM_ERROR_FILE"; exit 1', { cwd });
      expect(reported.message).toBe("no café");
    },
  );

  it("is ignored on success", async () => {
    expect(await writing('{"message": "stale"}', 0)).toMatchObject({ error: null, reported: null });
  });

  it.each([
    ['{"message": "half', "it is not valid JSON"],
    ["null", "it has no message"],
    ["", undefined],
  ])("never hides the exit when it holds %j", async (content, ignored) => {
    const { error } = await writing(content);
    expect(error.details).toMatchObject({ exitCode: 4 });
    expect(error.details.errorFileIgnored).toBe(ignored);
    expect(rootCause(error).message).toContain("from the log");
  });

  it("is not waited on when it is a pipe, nor followed when it is a link", async () => {
    expect((await sh('mkfifo "$FAILFORM_ERROR_FILE"; exit 2')).error.details.errorFileIgnored).toBe(
      "it is not a regular file",
    );
    const target = join(scratch(), "other.json");
    writeFileSync(target, '{"message": "not its own"}');
    expect((await sh(`ln -s ${target} "$FAILFORM_ERROR_FILE"; exit 2`)).reported).toBeNull();
  });

  it("is fresh for each command, and removed afterwards", async () => {
    const paths = await Promise.all(
      [1, 2].map(
        async () => (await sh('printf %s "$FAILFORM_ERROR_FILE" | tee "$FAILFORM_ERROR_FILE"')).output,
      ),
    );
    expect(new Set(paths).size).toBe(2);
    expect(paths.map(existsSync)).toEqual([false, false]);
  });
});
