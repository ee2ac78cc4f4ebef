// A private PostgreSQL server on a free loopback port, from Debian's binaries.
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { freePort } from "./free-port.mjs";

const INSTALLS = "/usr/lib/postgresql";
// SIGINT is PostgreSQL's fast shutdown. It is sent when our end of stdin closes, so also if this process dies.
const KEEPER =
  'exec 3<&0; "$@" & server=$!; (read -r _ <&3; kill -INT $server) >/dev/null 2>&1 & wait $server';

export async function startPostgres() {
  const bin = findBinaries();
  const folder = mkdtempSync(join(tmpdir(), "failform-postgres-"));
  const password = randomBytes(12).toString("hex");
  const owner = unprivileged();
  if (owner) chownSync(folder, owner.uid, owner.gid);
  const asOwner = { ...owner, cwd: folder, env: { LC_ALL: "C" } };
  writeFileSync(join(folder, "password"), password, { mode: 0o644 });
  const setup = "-D data -U failform -A scram-sha-256 --pwfile password -E UTF8 --no-sync";
  execFileSync(join(bin, "initdb"), setup.split(" "), { ...asOwner, stdio: "pipe" });

  const port = await freePort();
  /** @param {string} database */
  const urlOf = (database) => `postgres://failform:${password}@127.0.0.1:${port}/${database}`;
  let halt = async () => {};
  let databases = 0;

  async function resume() {
    const flags = ["-D", "data", "-h", "127.0.0.1", "-p", String(port), "-k", ""];
    const keeper = spawn("/bin/sh", ["-c", KEEPER, "sh", join(bin, "postgres"), ...flags], asOwner);
    const exited = once(keeper, "exit");
    halt = async () => {
      keeper.stdin.destroy();
      await exited;
    };
    let log = "";
    await new Promise((resolve, reject) => {
      keeper.stderr.on("data", (chunk) => {
        log = (log + chunk).slice(-4000);
        if (log.includes("ready to accept connections")) resolve(undefined);
      });
      exited.then(() => reject(new Error(`PostgreSQL did not start:\n${log}`)));
    });
  }

  await resume();
  return {
    url: urlOf("postgres"),
    /** Makes an empty database, and gives its URL. */
    async createDatabase() {
      const name = `test_${++databases}`;
      const client = new pg.Client(urlOf("postgres"));
      await client.connect();
      await client.query(`create database ${name}`).finally(() => client.end());
      return urlOf(name);
    },
    /** Shuts the server down and keeps its data. */
    halt: () => halt(),
    /** Starts it again, on the same port. */
    resume,
    /** Shuts it down and removes its data. */
    async stop() {
      await halt();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

function findBinaries() {
  const versions = existsSync(INSTALLS) ? readdirSync(INSTALLS) : [];
  const newestFirst = versions
    .sort((a, b) => Number(b) - Number(a))
    .map((name) => join(INSTALLS, name, "bin"));
  const bin = newestFirst.find((folder) => existsSync(join(folder, "initdb")));
  if (!bin) throw new Error("PostgreSQL is not installed: run `npm run setup:system`");
  return bin;
}

/** PostgreSQL refuses to run as root. */
function unprivileged() {
  if (process.getuid?.() !== 0) return undefined;
  /** @param {string} flag */
  const id = (flag) => Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}
