import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "@failform/test-support/executables";
import { deadUrl, startReceiver } from "@failform/test-support/receiver";
import { expect, test, vi } from "vitest";
import { ChangeTeller } from "../src/apply/change-teller.js";
import { Tree } from "../src/host/tree.js";
import { file, onRoot, sabotage } from "./support/configs.js";

const CHANGE = "failform.change.v1";
const motd = (text) => ({ files: [file("/etc/motd", text)] });

/** A host named web-1, and all that its applies send. */
async function reportingHost() {
  const root = scratch({ "etc/hostname": "web-1" });
  const receiver = await startReceiver();
  const shared = { XDG_STATE_HOME: scratch(), FAILFORM_REPORT: receiver.url, FAILFORM_ENVIRONMENT: "lab" };
  const apply = (config, { env = {}, flags = [] } = {}) =>
    onRoot("apply", root, config, ["--report-timeout", "45", ...flags], { env: { ...shared, ...env } });
  return { root, apply, sent: receiver.taken };
}

test("each apply that changes the host is one change, also the return of an earlier config", async () => {
  const { root, apply, sent } = await reportingHost();
  await apply(motd("first words"), { flags: ["--dry-run"] });
  for (const text of ["first words", "first words", "other words", "first words"]) await apply(motd(text));
  writeFileSync(join(root, "etc/motd"), "drifted");
  await apply(motd("first words"));

  expect(sent().map(({ data }) => data.message)).toEqual([
    ...Array(3).fill("applying worker, which changes /etc/motd"),
    "applying worker again, which changes /etc/motd",
  ]);
  expect(new Set(sent().map(({ id }) => id)).size).toBe(4);
});

test("the change comes before its failure, under the same names, and a further try has its id", async () => {
  const { apply, sent } = await reportingHost();
  expect(await apply(motd("new"), sabotage("fail:2"))).toMatchObject({ exitCode: 1 });
  const [change, failure] = sent();
  const names = { source: "node-daemon", subject: "web-1", environment: "lab" };
  expect([change, failure]).toMatchObject([
    { type: CHANGE, ...names },
    { data: { name: "ApplyFailed" }, ...names },
  ]);
  expect(Date.parse(change.time)).toBeLessThan(Date.parse(failure.time));

  expect(await apply(motd("new"))).toMatchObject({ state: "Done" });
  expect(sent().flatMap(({ type, id }) => (type === CHANGE ? [id] : []))).toEqual([change.id, change.id]);
});

test("an apply that was killed is still one change, and rolling it back is another", async () => {
  const { apply, sent } = await reportingHost();
  expect(await apply(motd("new"), sabotage("kill:3"))).toMatchObject({ signal: "SIGKILL" });
  expect(await apply(motd("new"))).toMatchObject({ state: "Done" });
  expect([...new Map(sent().map(({ id, data }) => [id, data.message])).values()].sort()).toEqual([
    "applying worker, which changes /etc/motd",
    "rolling back an apply that did not finish, which changes /etc/motd",
  ]);
});

test("two hosts of one name do not share an id", async () => {
  const hosts = await Promise.all([reportingHost(), reportingHost()]);
  await Promise.all(hosts.map(({ apply }) => apply(motd("same"))));
  expect(new Set(hosts.flatMap(({ sent }) => sent().map(({ id }) => id))).size).toBe(2);
});

test("a dead destination and a spool that cannot be written do not fail the apply", async () => {
  const env = { XDG_STATE_HOME: join(scratch({ file: "" }), "file"), FAILFORM_REPORT: await deadUrl() };
  const result = await onRoot("apply", scratch(), motd("new"), ["--report-timeout", "0"], { env });
  expect(result).toMatchObject({ exitCode: 0, state: "Done" });
});

test("a stuck spool holds nothing up, no kernel argument is quoted, and a try after the reboot is no news", async () => {
  const announce = vi.fn(() => new Promise(() => {}));
  const teller = () => new ChangeTeller({ tree: new Tree(scratch()) }, "web-1", { announce });
  const plan = {
    changes: [],
    staging: { from: null, to: { add: ["key=hunter2"], remove: [], restore: [] } },
  };
  await teller().applying(
    { name: "worker" },
    { state: { digest: "old", generation: 0 }, plan, digest: "new" },
    false,
  );
  const unverified = { digest: "new", generation: 1, update: {} };
  await teller().applying({ name: "worker" }, { state: unverified, plan, digest: "new" }, false);
  expect(announce.mock.calls).toMatchObject([
    ["change", { message: "applying worker, which changes the kernel arguments" }],
  ]);
});
