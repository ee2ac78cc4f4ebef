import { run, serve } from "@failform/test-support/executables";
import { deadUrl, startReceiver } from "@failform/test-support/receiver";
import { describe, expect, test } from "vitest";

const QUIET = { FAILFORM_INBOX_READ_TOKEN: "", GITHUB_ACTIONS: "", COLUMNS: "" };
const UNKNOWN = "2:0000000000000000";
const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString();
const causesAt = (url, args, env = {}) =>
  run("failform", ["causes", "--timeout", "45", ...args], {
    env: { ...QUIET, FAILFORM_INBOX_URL: url, ...env },
  });

/** A real inbox, and the command that is pointed at it. */
async function startInbox(tokens = {}) {
  const { url } = await serve("failform", ["inbox", "--port", "0"], { env: { ...QUIET, ...tokens } });
  const headers = { authorization: `Bearer ${tokens.FAILFORM_INBOX_SEND_TOKEN}` };
  async function post(name, { message = `${name} happened`, hint = undefined, ...attributes } = {}) {
    const head = { specversion: "1.0", id: crypto.randomUUID(), type: "failform.failure.v1", source: "shop" };
    const body = JSON.stringify({ ...head, ...attributes, data: { name, message, hint } });
    expect((await fetch(`${url}/v1/reports`, { method: "POST", headers, body })).ok).toBe(true);
  }
  const causes = (args, env) => causesAt(url, args, env);
  const json = async (args, env) => JSON.parse((await causes([...args, "--json"], env)).stdout);
  const names = async (...args) => (await json(args)).causes.map(({ name }) => name);
  return { url, post, causes, json, names };
}

/** DbDown in production and staging, and the older DiskFull in staging alone. */
async function outage() {
  const inbox = await startInbox();
  await inbox.post("DiskFull", { source: "backup", environment: "staging", time: minutesAgo(200) });
  for (const environment of ["staging", "production", "production"])
    await inbox.post("DbDown", {
      environment,
      subject: "web",
      hint: "look at the database",
      time: minutesAgo(10),
    });
  const { results } = await (await fetch(`${inbox.url}/v1/causes`)).json();
  const [db, disk] = results.map(({ fingerprint }) => fingerprint);
  return { ...inbox, db, disk };
}

describe("listing", () => {
  test("is a table that says how many there are, whatever the variables for reporting say", async () => {
    const { url, causes, db, disk } = await outage();
    const env = { FAILFORM_SOURCE: "other", FAILFORM_ENVIRONMENT: "other", FAILFORM_REPORT: "nonsense" };
    const { stdout } = await causes(["--inbox", `${url}/v1/reports`], {
      ...env,
      FAILFORM_INBOX_URL: "unused",
    });
    expect(stdout.replace(/ 1\dm /, " 10m ").split("\n")).toEqual([
      "FINGERPRINT         COUNT  LAST  ENVIRONMENT    SOURCE  CAUSE",
      `${db}      3   10m  production +1  shop    DbDown happened`,
      `${disk}      1    3h  staging        backup  DiskFull happened`,
      "",
      "2 open causes",
    ]);
  });

  test("takes the page's filters", async () => {
    const { causes, names, db, disk } = await outage();
    await causes(["assign", disk, "storage"]);
    expect(await names("--source", "backup", "--source", "none")).toEqual(["DiskFull"]);
    expect(await names("list", "--environment", "production")).toEqual(["DbDown"]);
    expect(await names("--subject", "web", "--since", "1h30m")).toEqual(["DbDown"]);
    expect(await names("--until", minutesAgo(100), "--search", "happened")).toEqual(["DiskFull"]);
    expect(await names("--assignee", "storage")).toEqual(["DiskFull"]);
    expect((await causes(["--phase", "none"])).stdout).toBe("no open causes for these filters");

    await Promise.all([causes(["resolve", disk]), causes(["mute", db])]);
    const lists = await Promise.all(
      ["open", "muted", "resolved", "all"].map((status) => names("--status", status)),
    );
    expect(lists).toEqual([["DbDown"], ["DbDown"], ["DiskFull"], ["DbDown", "DiskFull"]]);
  });

  test("follows the pages up to its limit", async () => {
    const { post, json } = await startInbox();
    const letters = (n) => [...String(n)].map((digit) => "ghijklmnop"[digit]).join("");
    await Promise.all(Array.from({ length: 210 }, (_, n) => post(`Fault${letters(n)}`)));
    const lists = await Promise.all([[], ["--limit", "205"], ["--limit", "all"]].map((args) => json(args)));
    expect(lists.map(({ causes }) => causes.length)).toEqual([20, 205, 210]);
  });

  test("sorts by count, and gives the total of a list that is cut", async () => {
    const { post, causes, names } = await outage();
    await post("Latest");
    expect(await names("--sort", "count", "--limit", "1")).toEqual(["DbDown"]);
    expect((await causes(["--limit", "1"])).stdout).toMatch(/Latest.*\n\n1 of 3 open causes; --limit all/);
  });

  test("fits a narrow terminal, and reported text stays text", async () => {
    const { post, causes, json } = await startInbox();
    const message = `\x1b[2Jbad\n::error::forged ##[group]x ${"数据库 ".repeat(60)}`;
    await post("Hostile", { message, hint: "::warning::hint", subject: "::notice::subject" });
    const { fingerprint } = (await json([])).causes[0];
    await causes(["note", fingerprint, "\x1b]0;title\x07seen\n::stop-commands::x"]);
    for (const args of [[], ["show", fingerprint], ["mute", fingerprint]]) {
      const { stdout } = await causes(args, { COLUMNS: "64", GITHUB_ACTIONS: "true" });
      expect(stdout).toContain("Hostile: bad");
      expect(stdout).not.toMatch(/\x1b|^\s*::|##\[/m);
      const widths = stdout.split("\n").map((line) => line.replace(/\p{sc=Han}/gu, "xx").length);
      expect(Math.max(...widths)).toBeLessThanOrEqual(64);
    }
  });
});

test("show takes a link, and gives what changed only as a possible cause", async () => {
  const { url, post, causes, db } = await outage();
  const change = { type: "failform.change.v1", message: "deploying web:8", subject: "web" };
  await post(undefined, { ...change, environment: "production", time: minutesAgo(13) });
  expect((await causes(["assign", db, "storage"])).stdout).toContain("assigned to storage");
  expect((await causes(["note", db, "failing over"])).stdout).toContain("noted: failing over");
  await causes(["runbook", db, "https://wiki.example.com/db"]);

  const { stdout } = await causes(["show", `${url}/?cause=${encodeURIComponent(db)}&environment=production`]);
  for (const line of [
    /^DbDown happened\n {2}hint: look at the database$/m,
    /^Filter +environment=production$/m,
    /^Assignee +storage$/m,
    /^Failures +2, the first/m,
    /^Subjects +web \(2\)$/m,
    /^ {2}staging +open, began/m,
    /^Possible causes: .*\n {2}\dm before +deploying web:8 \(shop web in production; same subject and source\)$/m,
    /^Notes\n.* someone: failing over$/m,
    /^Runbook: https:\/\/wiki.example.com\/db$/m,
  ])
    expect(stdout).toMatch(line);
  expect((await causes(["assign", db, ""])).stdout).toContain("assigned to nobody");
  expect((await causes(["runbook", db, ""])).stdout).toContain("runbook: none");
});

describe("acting", () => {
  const said = ({ stdout }) =>
    stdout
      .split("\n")
      .slice(1)
      .map((line) => line.trim());

  test("says where it resolved and reopened, and where the cause is still open", async () => {
    const { url, causes, json, db } = await outage();
    const staging = ["resolved in staging", "still open in production"];
    expect(said(await causes(["resolve", db, "--environment", "staging"]))).toEqual(staging);
    expect(said(await causes(["reopen", db])).sort()).toEqual([
      "reopened in staging",
      "was already open in production",
    ]);
    expect(said(await causes(["resolve", `${url}/?environment=staging&cause=${db}`]))).toEqual(staging);
    await causes(["reopen", db]);

    const all = await json(["resolve", db], { FAILFORM_ENVIRONMENT: "staging" });
    expect([all.environments.sort(), all.stillOpen, all.cause.status]).toEqual([
      ["production", "staging"],
      [],
      "resolved",
    ]);
  });

  test("an empty environment is that of the reports that name none", async () => {
    const { post, causes, db } = await outage();
    await post("DbDown");
    expect(said(await causes(["resolve", db, "--environment", ""]))).toEqual([
      "resolved in (no environment)",
      expect.stringMatching(/^still open in (?:production, staging|staging, production)$/),
    ]);
  });

  test("mutes for a time or for good, and unmutes", async () => {
    const { causes, json, db, disk } = await outage();
    const before = Date.now();
    const { cause } = await json(["mute", disk, "--for", "1h30m"]);
    const began = Date.parse(cause.mutedUntil) - 90 * 60_000;
    expect([began >= before, began <= Date.now()]).toEqual([true, true]);
    expect(said(await causes(["mute", db, "--environment", "staging"])).sort()).toEqual([
      "muted for good in staging",
      "still open in production",
      "still open, and muted, in staging",
    ]);
    expect(said(await causes(["unmute", disk]))).toEqual(["unmuted in staging", "still open in staging"]);
  });

  test("goes on past a cause that is unknown, and fails for it", async () => {
    const { causes, names, db, disk } = await outage();
    const { exitCode, stdout } = await causes(["resolve", db, UNKNOWN, disk, "--json"]);
    expect(stdout.split("\n").map((line) => JSON.parse(line))).toMatchObject([
      { status: "succeeded", fingerprint: db },
      { status: "failed", fingerprint: UNKNOWN, error: { name: "NoSuchCause" } },
      { status: "succeeded", fingerprint: disk },
    ]);
    expect([exitCode, await names()]).toEqual([1, []]);
  });

  test("changes nothing when its scope is in doubt", async () => {
    const { url, causes, json, db } = await outage();
    const results = await Promise.all([
      causes(["resolve", db, "--environment", "staging", "--environment", "prod"]),
      causes(["resolve", db, "--source", "backup"]),
      causes(["--environment", "staging", "resolve", db]),
      causes(["resolve", db, "staging"]),
      run("failform", ["--source", "backup", "causes", "resolve", db, "--inbox", url]),
    ]);
    expect(results.map(({ exitCode }) => exitCode)).toEqual([1, 2, 2, 2, 2]);
    expect(results[0].stderr).toContain("never seen in prod");
    expect((await json(["show", db])).cause.episodes.map(({ status }) => status)).toEqual(["open", "open"]);
  });
});

test("the token may be the server's own list, and is never printed", async () => {
  const list = "day: day-0123456789abcdef, night: night-0123456789abcdef";
  const tokens = { FAILFORM_INBOX_SEND_TOKEN: "send-0123456789abcdef", FAILFORM_INBOX_READ_TOKEN: list };
  const { post, causes, json } = await startInbox(tokens);
  await post("DbDown");
  const { fingerprint } = (await json([], tokens)).causes[0];
  const results = [];
  for (const USER of ["night", "other"])
    results.push(await causes(["note", fingerprint, USER], { ...tokens, USER }));
  expect(results.map(({ stderr }) => stderr)).toEqual(["", expect.stringContaining("acting as day")]);
  const { notes } = (await json(["show", fingerprint], tokens)).cause;
  expect(notes.map(({ by, detail }) => `${by} ${detail}`)).toEqual(["day other", "night night"]);

  for (const token of ["", "wrong-0123456789abcdef", tokens.FAILFORM_INBOX_SEND_TOKEN]) {
    const refused = await causes(["resolve", fingerprint, UNKNOWN], { FAILFORM_INBOX_READ_TOKEN: token });
    expect(refused).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/^InboxAccessDenied.*not tried: 2:0/s),
    });
    results.push(refused);
  }
  expect(results.map(({ stdout, stderr }) => stdout + stderr).join()).not.toContain("0123456789abcdef");
});

describe("a server that is no working inbox", () => {
  const failureAt = async (url, args = [], env = {}) => {
    const { exitCode, stdout } = await causesAt(url, [...args, "--json"], env);
    return { exitCode, ...JSON.parse(stdout).error };
  };

  test("is unreachable if it is down or hangs", async () => {
    const hung = await startReceiver(() => new Promise(() => {}));
    const unreachable = { exitCode: 1, name: "InboxUnreachable" };
    expect(await failureAt(await deadUrl())).toMatchObject(unreachable);
    expect(await failureAt(hung.url, ["--timeout", "0.2"])).toMatchObject({
      ...unreachable,
      message: expect.stringContaining("did not answer within 0.2 s"),
    });
  });

  test.each([
    [{ body: Buffer.from("<html>") }, "NotAnInbox"],
    [{ status: 404 }, "NotAnInbox"],
    [{ status: 302, headers: { location: "/login" } }, "NotAnInbox"],
    // As an inbox of 0.1.0 answers, which would resolve every environment.
    [{ body: { fingerprint: UNKNOWN, name: "A", message: "a", status: "open" } }, "NotAnInbox"],
    [{ status: 503, body: { status: 503, detail: "no database for echoed-token" } }, "InboxFailed"],
  ])("is asked once, and changed in nothing, if it answers %j", async (answer, name) => {
    const { url, requests } = await startReceiver(() => answer);
    const env = { FAILFORM_INBOX_READ_TOKEN: "echoed-token" };
    const failure = await failureAt(
      `${url}/under/v1/reports`,
      ["resolve", UNKNOWN, "--environment", "a"],
      env,
    );
    expect(failure).toMatchObject({
      exitCode: 1,
      name,
      message: expect.not.stringContaining("echoed-token"),
    });
    expect(requests.map(({ path }) => path)).toEqual([`/under/v1/causes/${UNKNOWN}`]);
  });

  test("is not taken for a missing cause when only the path is wrong", async () => {
    const { url } = await startInbox();
    expect(await failureAt(`${url}/wrong`, ["show", UNKNOWN])).toMatchObject({ name: "NotAnInbox" });
    expect(await failureAt(url, ["--since", "yesterday"])).toMatchObject({
      exitCode: 2,
      name: "InvalidUsage",
    });
  });

  test.each([
    [["--source", ""], "--source is empty"],
    [["--limit", "0"], "above 0"],
    [["--inbox", "localhost:7400"], "not an http or https address"],
    [["reslove", UNKNOWN], "is no command here"],
    [["mute", UNKNOWN, "--for", "0"], "above 0"],
    [["note", UNKNOWN, " "], "the note is empty"],
    [["show", "../reports"], "is not a fingerprint"],
    [["show", "http://127.0.0.1/?view=reports"], "not to a cause"],
  ])("is not asked for %j", async (args, why) => {
    const { url, requests } = await startReceiver();
    expect(await failureAt(url, args)).toMatchObject({ exitCode: 2, message: expect.stringContaining(why) });
    expect(requests).toEqual([]);
  });
});
