import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { openDatabase } from "@failform/database";
import { sql } from "kysely";

export const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), "utf8");

/** Runs statements beside the server, and gives the rows of the last. */
export async function query(url, ...statements) {
  const { db, close } = await openDatabase({ url, app: "fixture", migrations: [] });
  try {
    let rows = [];
    for (const statement of statements) ({ rows } = await sql.raw(statement).execute(db));
    return rows;
  } finally {
    await close();
  }
}

/** Fills an empty database from a fixture, runs `more` statements, and gives its URL. */
export async function loadFixture(url, name, ...more) {
  const statements = fixture(name)
    .split("\n")
    .filter((line) => line.endsWith(";"));
  await query(url, ...statements, ...more);
  return url;
}

/** Every byte of the database's own files, live or not. */
export async function bytesOnDisk(url) {
  if (url.startsWith("sqlite:")) {
    const files = ["", "-wal", "-shm"]
      .map((suffix) => url.slice("sqlite:".length) + suffix)
      .filter(existsSync);
    // Not from this process: closing a file would drop the locks that its own connections hold.
    return execFileSync("cat", files, { encoding: "latin1", maxBuffer: 2 ** 28 });
  }
  const files = await query(
    url,
    "checkpoint",
    `select pg_read_binary_file(folder || name, 0, 1 << 28, true) as bytes
     from (select 'base/' || oid || '/' as folder from pg_database where datname = current_database()) as own,
     pg_ls_dir(folder) as name`,
  );
  return files.map(({ bytes }) => bytes?.toString("latin1")).join("");
}
