import { root, run, serve } from "@failform/test-support/executables";
import { expect, vi } from "vitest";
import { seedUser } from "./database.js";

export const PASSWORD = "correct horse";
export const KEY = "5e".repeat(32);

/** PostgreSQL must be given a key. SQLite makes its own. */
export const keyFor = (database) => ({ FAILFORM_ENCRYPTION_KEY: database.startsWith("sqlite:") ? "" : KEY });

/** Speaks as the Deis CLI does: lower-case `token`, a trailing slash, and a JSON type even with no body. */
export function client(url, token?) {
  async function call(method, path, body?, options = {}) {
    const [route, query] = path.split("?");
    const response = await fetch(`${url}/v2/${route}${route && "/"}${query ? `?${query}` : ""}`, {
      method,
      headers: { "content-type": "application/json", ...(token && { authorization: `token ${token}` }) },
      body:
        body === undefined || typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body),
      redirect: "error",
      ...options,
    });
    const text = await response.text();
    const isJson = response.headers.get("content-type")?.includes("json");
    return {
      status: response.status,
      body: isJson && text ? JSON.parse(text) : text,
      headers: response.headers,
    };
  }
  /** The body of a request that has to succeed. */
  async function ok(method, path, body?) {
    const answer = await call(method, path, body);
    expect(answer.status, `${method} ${path}: ${JSON.stringify(answer.body)}`).toBeLessThan(300);
    return answer.body;
  }
  return {
    token,
    call,
    ok,
    get: (path) => ok("GET", path),
    post: (path, body?) => call("POST", path, body),
    releases: async (app = "shop") => (await ok("GET", `apps/${app}/releases`)).results,
    pods: async (app = "shop") => (await ok("GET", `apps/${app}/pods`)).results,
    async addUser(username) {
      await ok("POST", "auth/register", { username, password: PASSWORD });
      return login(url, username);
    },
  };
}

export async function login(url, username, password = PASSWORD) {
  return client(url, (await client(url).ok("POST", "auth/login", { username, password })).token);
}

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
