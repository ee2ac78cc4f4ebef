// Upgrading a million reports, on SQLite.
import { randomUUID } from "node:crypto";
import Libsql from "libsql";
import { pathOf } from "./inbox-server.mjs";
import { measureUpgrade } from "./inbox-upgrade.mjs";

await measureUpgrade("sqlite", () => {
  const path = pathOf(randomUUID());
  function run(text) {
    const db = new Libsql(path);
    db.exec(`pragma synchronous = off; pragma cache_size = -500000; ${text}`);
    db.close();
  }
  return { url: `sqlite:${path}`, run };
});
