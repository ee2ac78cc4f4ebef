// What the release API's benchmarks share.
import { randomBytes } from "node:crypto";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { figure, race } from "./measure.mjs";

const bin = fileURLToPath(new URL("../apps/release-api/bin/failform-release-api.js", import.meta.url));
const key = randomBytes(32).toString("hex");

/** The real executable, with an administrator and an app named shop. */
export async function startShop(flags, env = {}) {
  const child = execa(process.execPath, [bin, "--port", "0", ...flags], {
    env: { FAILFORM_REPORT: "", FAILFORM_ENCRYPTION_KEY: key, ...env },
  });
  const url = await new Promise((resolve, reject) => {
    child.stdout.once("data", (line) => resolve(/listening on (\S+)/.exec(line)[1]));
    child.catch(reject);
  });
  const headers = {};
  async function call(path, body) {
    const method = body ? "POST" : "GET";
    const response = await fetch(`${url}/v2/${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    return { status: response.status, body: text && JSON.parse(text) };
  }
  const user = { username: "admin", password: "benchmark" };
  await call("auth/register", user);
  headers.authorization = `token ${(await call("auth/login", user)).body.token}`;
  await call("apps", { id: "shop" });
  async function stop() {
    child.kill();
    await child;
  }
  return { call, stop };
}

/** Races pages of releases between a small and a large history. `execute(url, sql)` runs a statement. */
export async function comparePages(name, emptyDatabase, execute) {
  const shops = [];
  try {
    for (const size of [10_000, 100_000]) {
      const url = await emptyDatabase();
      const shop = await startShop(["--database", url]);
      shops.push({ ...shop, size });
      // v2 fails, as it has no Procfile. Every second release of the history is a copy of it.
      await shop.call("apps/shop/builds", { image: "shop:1" });
      await execute(
        url,
        `with recursive numbers (n) as (select 3 union all select n + 1 from numbers where n < ${size})
         insert into release_releases (uuid, app, owner, created, version, kind, status, config, build, updated, key_id, sealed)
         select uuid || n, app, owner, created, n, kind, status, config, build, updated, key_id, sealed
         from numbers join release_releases on version = 2 - n % 2`,
      );
    }
    for (const [which, offsetIn] of Object.entries({ first: () => 0, last: (size) => size - 100 })) {
      const read =
        ({ call, size }) =>
        async () => {
          const { body } = await call(`apps/shop/releases?offset=${offsetIn(size)}`);
          if (body.count !== size || body.results.length !== 100) throw new Error("that is not a whole page");
        };
      const { small, large } = await race(
        { small: read(shops[0]), large: read(shops[1]) },
        { rounds: 201, warmUp: 50 },
      );
      figure(`release API, ${name}: the ${which} page of 100,000 releases against 10,000`, large / small, {
        atMost: 1.5,
        note: `${large.toFixed(1)} ms against ${small.toFixed(1)} ms`,
      });
    }
  } finally {
    await Promise.all(shops.map(({ stop }) => stop()));
  }
}
