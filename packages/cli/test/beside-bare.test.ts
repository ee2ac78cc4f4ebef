import { once } from "node:events";
import { existsSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { binOf, isRunning } from "@failform/test-support/executables";
import { execa } from "execa";
import { afterAll, describe, expect, it, onTestFinished, vi } from "vitest";

const PATH = `${dirname(process.execPath)}:${process.env.PATH}`;
const WRAPPER = [binOf("failform"), "run", "--"];
const env = { PATH, FAILFORM_REPORT: "" };
const options = { reject: false, stripFinalNewline: false, env };

// Removed at the end, since tests that run at once cannot tell whose a folder is.
const folders = mkdtempSync(join(tmpdir(), "failform-test-"));
afterAll(() => execa("rm", ["-rf", folders]));
const newFolder = () => mkdtempSync(join(folders, "case-"));

/** Runs a script twice: with `$RUN` empty, and with `$RUN` as the wrapper. */
async function beside(script) {
  const [bare, wrapped] = await Promise.all(
    ["", WRAPPER.join(" ")].map((RUN) =>
      execa("bash", ["-c", script], { ...options, cwd: newFolder(), env: { ...env, RUN } }),
    ),
  );
  return { bare, wrapped };
}

/** Starts a script in a process group of its own, and waits for its first line. */
async function started(prefix, script) {
  const [program, ...args] = [...prefix, "sh", "-c", `ulimit -c 0; ${script}`];
  const child = execa(program, args, { ...options, cwd: newFolder(), detached: true });
  onTestFinished(() => execa("kill", ["-KILL", "--", `-${child.pid}`], { reject: false }));
  let seen = "";
  child.stdout.on("data", (chunk) => (seen += chunk));
  await once(child.stdout, "data");
  const printed = (text) => vi.waitFor(() => expect(seen).toContain(text), { timeout: 30_000, interval: 5 });
  return { child, first: seen.trim(), printed };
}

// Later versions reserve more for themselves.
const LITTLE_KIB = process.version.startsWith("v20.") ? 1_100_000 : 2_000_000;
const LATIN1 = `"$(printf 'caf\\351')"`;
const BARE_ENV = "grep -azv '^FAILFORM_ERROR_FILE=\\|^_=' | sort -z | cat -v";

describe.concurrent("a wrapped command gives what it gives bare", () => {
  it.each([
    [
      "the order of 2>&1",
      `$RUN sh -c 'for n in $(seq 200); do echo o$n; echo e$n >&2; done' 2>&1 | tail -n 300`,
      "o200\ne200\n",
    ],
    [
      "/dev/stderr, with no temporary folder",
      "TMPDIR=/nonexistent $RUN sh -c 'echo out; echo err >/dev/stderr' 2>&1 | cat",
      "out\nerr\n",
    ],
    [
      "standard streams that are closed",
      "$RUN bash -c 'for n in 0 1 2; do [ -e /dev/fd/$n ] || shut=$shut$n; done; echo $shut >f' <&- >&- 2>&-; cat f",
      "012\n",
    ],
    ["streams that are apart", `$RUN sh -c 'echo out; echo err >&2' 2>err; sed s/^/2:/ err`, "out\n2:err\n"],
    [
      "descriptors 3 to 9, 12 and 200",
      `echo in >in; $RUN bash -c 'cat <&3; for n in {4..9} 12 200; do echo $n >&$n; done' 3<in 4>>f 5>&4 6>&4 7>&4 8>&4 9>&4 12>&4 200>&4; cat f`,
      "in\n4\n5\n6\n7\n8\n9\n12\n200\n",
    ],
    ["no descriptor of ours", "$RUN ls /dev/fd/ 7</dev/null | sort -n", "0\n1\n2\n3\n7\n"],
    ["process substitution", "$RUN cat <(echo one) <(echo two)", "one\ntwo\n"],
    ...[3, 200].map((n) => [
      `the end of descriptor ${n}, which it closes`,
      `mkfifo ready go; $RUN bash -c 'exec ${n}>&-; cat go' ${n}>ready & cat ready; echo seen >go; wait`,
      "seen\n",
    ]),
    [
      "systemd's sockets",
      `sh -c 'LISTEN_PID=$$ exec "$@"' - $RUN sh -c '[ $LISTEN_PID = $$ ] && echo mine' 3</dev/null`,
      "mine",
    ],
    [
      "input that it leaves unread",
      "printf 'a\\nb\\n' | { $RUN sh -c 'read -r x; echo got $x'; cat; }",
      "got a\nb\n",
    ],
    [
      "a child that prints after it has gone",
      "$RUN bash -c 'exec > >(sleep 0.5; cat); echo important'",
      "important\n",
    ],
    [
      "a child that outlives the wrapper",
      "mkfifo go; $RUN sh -c '(cat go; echo still >&2; echo alive) &' 2>&1; echo returned; echo late >go",
      "returned\nlate\nstill\nalive\n",
    ],
    ["a reader that leaves", `$RUN yes | head -n 1; echo "\${PIPESTATUS[0]}"`, "y\n141\n"],
    [
      "a reader that leaves while SIGPIPE is ignored",
      `trap '' PIPE; $RUN yes | head -n 1; echo "\${PIPESTATUS[0]}"`,
      "y\n1\n",
    ],
    [
      "a pipe that stays blocking for those who share it",
      "{ $RUN sh -c 'grep ^flags /proc/self/fdinfo/3' 3>&1; grep ^flags /proc/self/fdinfo/1; } | cat",
      "flags:\t01\nflags:\t01\n",
    ],
    ["ignored signals", "trap '' HUP USR2 PIPE; $RUN grep ^Sig[IB] /proc/self/status", "0000000000001801"],
    ["no ignored signals", "$RUN grep ^Sig[IB] /proc/self/status", "SigIgn:\t0000000000000000"],
    ["few descriptors", "ulimit -n 64; $RUN echo enough", "enough"],
    ["a descriptor above the limit", "exec 90<<<above; ulimit -n 64; $RUN bash -c 'cat <&90'", "above"],
    ["little address space", `ulimit -v ${LITTLE_KIB}; $RUN echo enough`, "enough"],
    ["limits and the umask", "ulimit -S -n 99; umask 027; $RUN sh -c 'ulimit -n; umask'", "99\n0027\n"],
    [
      "arguments that are not UTF-8",
      `$RUN printf '[%s]' ${LATIN1} "$(printf '\\350 it'"'"'s $(id)')" '' é \ufffd | cat -v`,
      "[cafM-i][M-h it's $(id)][][M-CM-)][M-oM-?M-=]",
    ],
    [
      "a program and a folder whose names are not UTF-8",
      `mkdir ${LATIN1}; cd ${LATIN1}; cp /bin/ls ${LATIN1}; $RUN ./${LATIN1} | cat -v`,
      "cafM-i",
    ],
    ["a folder that was deleted", "mkdir gone; cd gone; rmdir ../gone; $RUN echo here 2>/dev/null", "here"],
    ...["", "nohup"].map((nohup) => [
      `every variable, whatever its name and bytes ${nohup}`,
      `env -i PATH="$PATH" a.b='c d' 1x=y IFS=: OLDPWD=/no LATIN=${LATIN1} x-y=${LATIN1} 'BASH_FUNC_f%%=() { :\n}' ${nohup} $RUN env -0 | ${BARE_ENV}`,
      "a.b=c d^@x-y=cafM-i",
    ]),
    ["a program with = in its name", "cp /bin/echo a=b; env a.b=c nohup $RUN ./a=b fine", "fine"],
    [
      "a script with no #! line",
      "echo 'echo ran $1' >s; chmod +x s; $RUN ./s 1; nohup $RUN ./s 2",
      "ran 1\nran 2\n",
    ],
  ])("%s", async (_, script, expected) => {
    const { bare, wrapped } = await beside(script);
    expect(bare.stdout).toContain(expected);
    expect([wrapped.stdout, wrapped.stderr, wrapped.exitCode]).toEqual([
      bare.stdout,
      bare.stderr,
      bare.exitCode,
    ]);
  });
});

describe.concurrent("a wrapped command fails as it fails bare, and says why", () => {
  it.each([
    ["$RUN echo hi >/dev/full", 1, /CommandOutputFailed.* stdout[\s\S]*no space left on device/],
    ["$RUN yes >/dev/full", 1, /no space left on device/],
    ["$RUN echo hi 1</dev/null", 1, /EBADF/],
    ["$RUN echo hi >&-", 1, /root cause: .*Bad file descriptor/],
    // The limit lets the only write succeed in part, as a disk does when it fills.
    ["trap '' XFSZ; ulimit -f 1; $RUN head -c 2000 /dev/zero >cut", 1, /file too large/],
    ["$RUN sh -c 'echo hi; echo error: no widget >&2; exit 3' >/dev/full", 3, /no space left[\s\S]*code 3/],
    ["$RUN sh -c 'kill -34 $$'; exit $?", 162, /killed by real-time signal 34/],
    ["mkfifo go; $RUN sh -c 'cat go & kill -64 $$'; code=$?; : >go; exit $code", 192, /real-time signal 64/],
    ["nohup $RUN sh -c 'exit 143'", 143, /CommandFailed.*code 143/],
    ["nohup $RUN sh -c 'kill $$'; exit $?", 143, /CommandKilled.*SIGTERM/],
    ["nohup $RUN ./no-such-program", 127, /^CommandNotFound/],
    [
      "mkfifo left; $RUN sh -c 'echo a; cat left; echo error: no widget >&2; exit 3' | { head -n 1; : >left; }; exit $PIPESTATUS",
      3,
      /no widget/,
    ],
  ])("%s", async (script, exitCode, reason) => {
    const { bare, wrapped } = await beside(script);
    expect([bare.exitCode, wrapped.exitCode]).toEqual([exitCode, exitCode]);
    expect(wrapped.stderr).toMatch(reason);
  });

  it("lets a script finish although its log is full", async () => {
    const { bare, wrapped } = await beside("$RUN sh -c 'echo a; sleep 0.3; echo b; : >done' >/dev/full; ls");
    expect([bare.stdout, wrapped.stdout]).toEqual(["done\n", "done\n"]);
  });

  it("names a missing interpreter under nohup too", async () => {
    const { wrapped } = await beside(
      "printf '#!/bin/sh\\r\\n' >crlf.sh; chmod +x crlf.sh; nohup $RUN ./crlf.sh",
    );
    expect(wrapped).toMatchObject({ exitCode: 126, stderr: expect.stringContaining("interpreter") });
  });

  it("masks what a leftover prints after the wrapper has gone", async () => {
    const script = `mkfifo go; KEY=hunter22 $0 run --secret-env KEY -- sh -c '(cat go; echo $KEY) &'; echo key >go`;
    expect((await execa("sh", ["-c", script, WRAPPER[0]], { ...options, cwd: newFolder() })).stdout).toBe(
      "key\n***\n",
    );
  });
});

describe("signals", () => {
  const SIGNALS = ["HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "ALRM"];
  // Reads to the end of its input, which only the test closes.
  const LISTENER = `exec "${process.execPath}" -e '
    for (const name of ${JSON.stringify(SIGNALS)}) process.on("SIG" + name, () => console.log(name));
    process.on("SIGWINCH", () => console.log("end"));
    process.stdin.resume(); console.log("ready")'`;

  it.each([
    ["bare", [], 1],
    ["sent to the wrapper", WRAPPER, 1],
    ["sent to its process group", WRAPPER, -1],
  ])("each arrives as itself and once, and the command decides: %s", async (_, prefix, sign) => {
    const { child, printed } = await started(prefix, LISTENER);
    for (const name of SIGNALS) {
      process.kill(sign * child.pid, `SIG${name}`);
      await printed(name);
    }
    // The wrapper passes signals on in order, so any second copy is there before this one.
    child.kill("SIGWINCH");
    await printed("end");
    child.stdin.end();
    expect(await child).toMatchObject({
      exitCode: 0,
      stdout: `ready\n${SIGNALS.join("\n")}\nend\n`,
      stderr: "",
    });
  });

  it.each([
    ["SIGHUP", 129, "received SIGHUP"],
    ["SIGINT", 130, "received SIGINT"],
    ["SIGQUIT", 131, "killed by SIGQUIT"],
    ["SIGUSR1", 138, "killed by SIGUSR1"],
    ["SIGUSR2", 140, "killed by SIGUSR2"],
  ])("%s ends a command that does not handle it", async (signal, exitCode, said) => {
    const { child, first } = await started(WRAPPER, "echo $$; exec sleep 600");
    child.kill(signal);
    expect(await child).toMatchObject({ exitCode, stderr: expect.stringContaining(said) });
    expect(isRunning(first)).toBe(false);
  });

  it.each([
    ["HUP", 1],
    ["HUP", -1],
    ["VTALRM", 1],
  ])("%s changes nothing if it was ignored, as under nohup (%i)", async (name, sign) => {
    const ignoring = ["sh", "-c", `trap '' ${name}; exec "$@"`, "-"];
    const { child } = await started([...ignoring, ...WRAPPER], "echo ready; cat");
    process.kill(sign * child.pid, `SIG${name}`);
    child.stdin.end("went on\n");
    expect(await child).toMatchObject({ exitCode: 0, stdout: "ready\nwent on\n", stderr: "" });
  });

  it("Ctrl-C ends the wrapper by that signal, so that a calling script stops too", async () => {
    const { child } = await started(WRAPPER, "echo ready; exec sleep 600");
    process.kill(-child.pid, "SIGINT");
    expect(await child).toMatchObject({
      signal: "SIGINT",
      stderr: expect.stringContaining("CommandCancelled"),
    });
  });

  it("Ctrl-C reaches a command that has made a process group of its own", async () => {
    const { child } = await started(WRAPPER, "exec timeout 600 sh -c 'echo ready; exec sleep 600'");
    process.kill(-child.pid, "SIGINT");
    expect((await child).stderr).toContain("received SIGINT");
  });

  it("a cancelled script leaves no work running", async () => {
    const { child, first } = await started(WRAPPER, "sleep 600 & echo $!; wait");
    child.kill("SIGTERM");
    expect((await child).exitCode).toBe(143);
    await vi.waitFor(() => expect(isRunning(first)).toBe(false), 30_000);
  });

  it("killing the wrapper kills the command, and leaves no folder", async () => {
    const { child, printed, first } = await started(
      WRAPPER,
      "trap 'echo heard' USR2; echo $$ $FAILFORM_ERROR_FILE; while :; do sleep 0.05; done",
    );
    const [pid, errorFile] = first.split(" ");
    child.kill("SIGUSR2");
    await printed("heard");
    child.kill("SIGKILL");
    await vi.waitFor(
      () => expect([isRunning(pid), existsSync(dirname(errorFile))]).toEqual([false, false]),
      30_000,
    );
  });

  it("SIGKILL follows SIGTERM with --kill-after", async () => {
    const { child } = await started(
      [WRAPPER[0], "run", "--kill-after", "0.1"],
      "trap '' TERM; echo ready; sleep 600",
    );
    child.kill("SIGTERM");
    expect(await child).toMatchObject({ exitCode: 143, stderr: expect.stringContaining("signal: SIGKILL") });
  });

  it("a timeout ends all that the command started, and nothing else in the process group", async () => {
    const inner = "(env -i sleep 600 & echo $!); exec sleep 600";
    const script = `$0 run --timeout $1 -- sh -c '${inner}' | { cat; echo spared; }`;
    // On a busy machine, a timeout may come before there is an orphan.
    let stdout = "spared\n";
    for (let seconds = 0.5; stdout === "spared\n"; seconds *= 2)
      ({ stdout } = await execa("sh", ["-c", script, WRAPPER[0], `${seconds}`], options));
    expect(stdout).toMatch(/^\d+\nspared\n$/);
    expect(isRunning(Number.parseInt(stdout, 10))).toBe(false);
  });
});

describe.concurrent("a reader that has stalled does not keep the wrapper from ending", () => {
  // More than the reader's pipe holds, and little enough for the command to get rid of.
  const FILL = "head -c 100000 /dev/zero";
  const UNTIL_GONE = "while kill -0 $(cat pid) 2>/dev/null; do sleep 0.05; done";

  it.each([
    ["at a timeout", "--timeout 1 -- yes", "", 124],
    ["at SIGTERM", `sh -c '${FILL}; kill $PPID; exec sleep 600'`, "", 143],
    ["at another signal", `sh -c '${FILL}; kill -USR2 $PPID; exec sleep 600'`, "", 140],
    [
      "at SIGTERM, when only the output is left",
      `sh -c 'echo $$ >pid; ${FILL}; : >ready'`,
      `until [ -e ready ]; do sleep 0.05; done; ${UNTIL_GONE}; while kill $!; do sleep 1; done`,
      143,
    ],
  ])("%s", async (_, args, meanwhile, exitCode) => {
    const script = `mkfifo unread; exec 7<>unread; mkdir tmp
      TMPDIR=$PWD/tmp $0 run ${args} >unread 2>&1 7<&- &
      ${meanwhile}
      wait $!; echo $? $(ls tmp)`;
    const { stdout } = await execa("bash", ["-c", script, WRAPPER[0]], { ...options, cwd: newFolder() });
    expect(stdout).toBe(`${exitCode}\n`);
  });
});
