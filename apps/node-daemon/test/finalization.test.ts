// Each journal is the example's, which is recorded from a real host, with entries cut or changed.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root as checkout, scratch } from "@failform/test-support/executables";
import { expect, test } from "vitest";
import { file } from "./support/configs.js";
import { callOnRoot } from "./support/in-process.js";

const example = (path) => readFileSync(join(checkout, "examples/node-daemon/host", path), "utf8");
const recorded = example("journal.json")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const previous = recorded.filter(({ _BOOT_ID }) => _BOOT_ID === recorded[0]._BOOT_ID);
const current = recorded.slice(previous.length);
const before = (words) =>
  previous.slice(
    0,
    previous.findIndex(({ MESSAGE }) => MESSAGE.includes(words)),
  );
const isError = ({ MESSAGE }) => MESSAGE.startsWith("error:");
const ERROR = previous.find(isError).MESSAGE;
const BOOT_ID = "proc/sys/kernel/random/boot_id";

function check(entries, { config = { kernelArguments: ["foo=bar"] }, files = {} } = {}) {
  const journal = entries
    .map((entry) => (typeof entry === "string" ? entry : JSON.stringify(entry)))
    .join("\n");
  const root = scratch({
    "proc/cmdline": "quiet",
    [BOOT_ID]: example(BOOT_ID),
    journal: journal || "-- No entries --",
    ...files,
  });
  return callOnRoot("check", root, config, ["--journal", join(root, "journal")]);
}

const updated = {
  ...previous.find(({ MESSAGE }) => MESSAGE.startsWith("Finalizing")),
  MESSAGE_ID: "dd440e3e549083b63d0efc7dc15255f1",
};

test.each([
  ["the previous boot alone", previous, "failed", ERROR],
  [
    "a journal saved newest first",
    [...before("error:"), current[0]]
      .map((entry, at) => ({ ...entry, __MONOTONIC_TIMESTAMP: `${at + 5}` }))
      .reverse(),
    "interrupted",
    expect.stringContaining("the journal ends"),
  ],
  ["the boot-complete unit alone", current, "failed", ERROR],
  [
    "an error in colour",
    previous.map((entry) =>
      isError(entry) ? { ...entry, MESSAGE: [...Buffer.from(`\x1b[31m${ERROR}\x1b[0m`)] } : entry,
    ),
    "failed",
    ERROR,
  ],
  [
    "a journal that ends midway",
    before("error:"),
    "interrupted",
    expect.stringContaining("the journal ends"),
  ],
  [
    "another process's boot loader update",
    [...before("error:"), { ...updated, _PID: "9999" }],
    "interrupted",
    expect.any(String),
  ],
  [
    "a journal that ends before the shutdown",
    before("Stopping"),
    "not-started",
    expect.stringContaining("never began"),
  ],
  ["a boot loader update", [...before("error:"), updated], "succeeded", undefined],
  [
    "an ordinary user's error line",
    [...before("Finished"), { ...previous.find(isError), _UID: "1000" }],
    "none",
    undefined,
  ],
  ["a success beside an older stamp", [...before("error:"), updated, ...current], "succeeded", undefined],
  ["no entries", [], "unknown", undefined],
  ["only a clean current boot", current.slice(0, 1), "unknown", undefined],
])("judges %s", async (_, entries, outcome, message) => {
  const { finalization, error } = await check(entries);
  expect([finalization, error.errors[0].possibleCause?.message]).toEqual([outcome, message]);
});

test("reads the stamp when there is no journal", async () => {
  const { error } = await check([], {
    files: { "boot/ostree/finalize-failure.stamp": "Installing kernel: No space left on device" },
  });
  expect(error.errors[0].possibleCause.message).toBe("error: Installing kernel: No space left on device");
});

test("says when an update is staged, beside the last one's failure", async () => {
  const { error } = await check(recorded, { files: { "run/ostree/staged-deployment": "" } });
  expect(error.errors[0]).toMatchObject({
    hint: "an update is staged, and takes effect at the next reboot",
    possibleCause: { message: ERROR },
  });
});

test("a failed finalization stands beside file drift, and is never its cause", async () => {
  const { error } = await check(recorded, { config: { files: [file("/etc/absent", "x")] } });
  expect(error.errors.map(({ name, possibleCause }) => [name, possibleCause])).toEqual([
    ["FileMissing", undefined],
    ["FinalizationFailed", undefined],
  ]);
});

test("finds failed units in a saved journal, unless they started again", async () => {
  const unit = (name) =>
    current.slice(1).map((entry) =>
      JSON.parse(
        JSON.stringify(entry)
          .replaceAll("ostree-boot-complete", name)
          .replace(/error: [^"]*/, "fatal: no luck"),
      ),
    );
  const started = { ...current[0], UNIT: "mended.service" };
  const { error } = await check([...unit("broken"), ...unit("mended"), started], { config: {} });
  expect(error).toMatchObject({
    name: "NodeUnhealthy",
    errors: [{ name: "UnitFailed", details: { unit: "broken.service" } }],
  });
  expect(error.errors[0].cause.message).toContain("no luck");
});

test("reads a journal that is larger than a config may be, whose messages hold line separators", async () => {
  const MESSAGE = `one\u2028two\u2029${"x".repeat(2 ** 20)}`;
  const filler = JSON.stringify({ ...previous[0], UNIT: "other.service", MESSAGE });
  expect((await check([...Array(17).fill(filler), ...previous])).finalization).toBe("failed");
});

test("names the line of a journal that is not JSON", async () => {
  const { exitCode, error } = await check([previous[0], "Jan 01 00:00:00 node systemd[1]: Started"]);
  expect([exitCode, error.message]).toEqual([2, expect.stringMatching(/journal:2: not a journal entry$/)]);
});
