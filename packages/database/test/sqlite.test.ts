import { chmodSync, closeSync, openSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "@failform/test-support/executables";
import { sql } from "kysely";
import Libsql from "libsql";
import { expect, onTestFinished, test, vi } from "vitest";
import { databaseFailure } from "../src/index.js";
import { behavesAsADatabase, open } from "./suite.js";

behavesAsADatabase(() => `sqlite:${join(scratch(), "new", "test.db")}`);

test("the default is a private, durable file under XDG_STATE_HOME", async () => {
  const home = scratch();
  vi.stubEnv("XDG_STATE_HOME", home);
  onTestFinished(() => vi.unstubAllEnvs());
  const db = await open(undefined);
  expect(statSync(join(home, "failform/notes.db")).mode & 0o777).toBe(0o600);
  expect((await sql`pragma journal_mode`.execute(db)).rows).toEqual([{ journal_mode: "wal" }]);
  expect((await sql`pragma synchronous`.execute(db)).rows).toEqual([{ synchronous: 2 }]);
});

test("new folders, the file and its journal are private, and what exists keeps its mode", async () => {
  const top = scratch({ "shared.db": "" });
  chmodSync(top, 0o755);
  chmodSync(join(top, "shared.db"), 0o660);
  await open(`sqlite:${top}/a/b/new.db`);
  await open(`sqlite:${top}/shared.db`);
  const modes = [".", "shared.db", "a", "a/b", "a/b/new.db", "a/b/new.db-wal"].map((name) =>
    (statSync(join(top, name)).mode & 0o777).toString(8),
  );
  expect(modes).toEqual(["755", "660", "700", "700", "600", "600"]);
});

test("a path under a deleted folder fails, rather than hangs", async () => {
  const gone = scratch();
  const descriptor = openSync(gone, "r");
  onTestFinished(() => closeSync(descriptor));
  rmSync(gone, { recursive: true });
  await expect(open(`sqlite:/dev/fd/${descriptor}/a/b/new.db`)).rejects.toMatchObject({
    name: "DatabaseOpenFailed",
    cause: { code: "ENOENT" },
  });
});

test("a relative path without a working folder is named in the failure", async () => {
  const cwd = vi.spyOn(process, "cwd").mockImplementation(() => {
    throw new Error("ENOENT: no such file or directory, uv_cwd");
  });
  const opening = open("sqlite:a/new.db");
  cwd.mockRestore();
  await expect(opening).rejects.toMatchObject({
    name: "DatabaseOpenFailed",
    message: "cannot open the database sqlite:a/new.db without a working folder",
  });
});

test("~ is the home folder, which is also the default without XDG_STATE_HOME", async () => {
  const home = scratch();
  vi.stubEnv("HOME", home).stubEnv("XDG_STATE_HOME", "");
  onTestFinished(() => vi.unstubAllEnvs());
  await Promise.all([open("sqlite:~/mine.db"), open(undefined)]);
  for (const name of ["mine.db", ".local/state/failform/notes.db"])
    expect(statSync(join(home, name)).isFile()).toBe(true);
});

test("not one byte of a newer database changes", async () => {
  const path = join(scratch(), "newer.db");
  new Libsql(path).exec(
    "create table failform_migrations (app, version); insert into failform_migrations values ('notes', 9)",
  );
  const before = readFileSync(path);
  await expect(open(`sqlite:${path}`)).rejects.toMatchObject({ name: "DatabaseTooNew" });
  expect(readFileSync(path).equals(before)).toBe(true);
});

test("binds what libsql alone would garble or abort on", async () => {
  const db = await open("sqlite::memory:");
  expect((await sql`select ${7} / ${2} as half, ${true} as yes`.execute(db)).rows).toEqual([
    { half: 3, yes: 1 },
  ]);
  await expect(sql`select ${{}}`.execute(db)).rejects.toThrow("cannot store a value of type object");
});

test("a full database is an outage, and works again once there is room", async () => {
  const db = await open(`sqlite:${join(scratch(), "full.db")}`);
  const add = (into) =>
    into
      .insertInto("notes")
      .values({ id: 1, body: "x".repeat(1e6) })
      .execute();
  await sql`pragma max_page_count = 20`.execute(db);
  const error = await db.transaction().execute(add).catch(databaseFailure);
  expect(error).toMatchObject({ name: "DatabaseUnavailable", cause: { code: "SQLITE_FULL" } });
  await sql`pragma max_page_count = 2000`.execute(db);
  expect(await add(db)).toMatchObject([{ numInsertedOrUpdatedRows: 1n }]);
});

test("says what is wrong with a path", async () => {
  const folder = scratch({ "notes.txt": "not a database, but long enough to have a header".repeat(9) });
  await expect(open(`sqlite:${folder}/notes.txt`)).rejects.toMatchObject({
    name: "DatabaseOpenFailed",
    cause: { message: "file is not a database" },
  });
  await expect(open(`sqlite:${folder}`)).rejects.toMatchObject({
    cause: { message: `${folder} is a folder` },
  });
});

test.each(["", "sqlite:", "mysql://me:hunter22@localhost/db", "postgres://me:hunter22/x@localhost/db"])(
  "refuses the URL %j without repeating it",
  async (url) => {
    const error = await open(url).catch((thrown) => thrown);
    expect(error.name).toBe("InvalidDatabaseUrl");
    expect(error.message).not.toContain("hunter22");
    // An example with a password in it would be masked.
    expect(error.toJSON().hint).toBe(error.hint);
  },
);
