import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Libsql from "libsql";
import { comparePages } from "./release-server.mjs";

const folder = mkdtempSync(join(tmpdir(), "failform-bench-"));
let databases = 0;
try {
  await comparePages(
    "SQLite",
    () => `sqlite:${join(folder, `${++databases}.db`)}`,
    (url, sql) => new Libsql(url.replace("sqlite:", ""), { timeout: 10_000 }).exec(sql),
  );
} finally {
  rmSync(folder, { recursive: true });
}
