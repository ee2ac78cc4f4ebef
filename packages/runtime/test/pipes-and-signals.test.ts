import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { expect, it } from "vitest";
import { hasReaderLeft } from "../src/pipes-and-signals.js";

it("knows a write to a reader that has left", async () => {
  const reader = spawn("head", ["-c", "1"], { stdio: ["pipe", "ignore", "ignore"] });
  reader.stdin.write(Buffer.alloc(2 ** 24));
  const [error] = await once(reader.stdin, "error");
  expect(hasReaderLeft(error)).toBe(true);
});

it("does not take a full disk for that", async () => {
  const error = await writeFile("/dev/full", "a").catch((thrown) => thrown);
  expect([error.code, hasReaderLeft(error)]).toEqual(["ENOSPC", false]);
});
