import { client, PASSWORD } from "@failform/test-support/deis-client";
import { root, run, serve } from "@failform/test-support/executables";
import { vi } from "vitest";
import { seedUser } from "./database.js";

export const KEY = "5e".repeat(32);

/** PostgreSQL must be given a key. SQLite makes its own. */
export const keyFor = (database) => ({ FAILFORM_ENCRYPTION_KEY: database.startsWith("sqlite:") ? "" : KEY });

/** A user who is put straight into the database. Only `admin` is an administrator. */
export async function seededClient(url, database, username) {
  return client(url, await seedUser(database, username, PASSWORD));
}

/** The real executable. With a `token`, the database has its administrator already. */
export async function startController(
  database,
  { flags = [], env = {}, token = undefined, settle = "0.2" } = {},
) {
  const args = ["--port", "0", "--database", database, "--settle", settle, ...flags];
  const server = await serve("release-api", args, { env: { ...keyFor(database), ...env }, cwd: root });
  const admin = token ? client(server.url, token) : await seededClient(server.url, database, "admin");
  return { ...server, admin };
}

/** Runs the executable to its end. `said` is all that it printed, unwrapped. */
export async function runOn(database, flags = [], env = {}) {
  const args = ["--port", "0", "--database", database, ...flags];
  const result = await run("release-api", args, { env: { ...keyFor(database), ...env }, all: true });
  return { ...result, said: result.all.replace(/\s+/g, " ") };
}

/** `startController`, with an app named shop. */
export async function startShop(database, options = {}) {
  const server = await startController(database, options);
  await server.admin.ok("POST", "apps", { id: "shop" });
  return server;
}

export function eventually(check) {
  return vi.waitFor(check, { timeout: 50_000, interval: 50 });
}
