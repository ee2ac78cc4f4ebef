import { client } from "@failform/test-support/deis-client";
import { root, serve } from "@failform/test-support/executables";

/** The release API, with an administrator and an app named shop. */
export async function startShop(database, { flags = [], env = {}, settle = "0.2" } = {}) {
  const args = ["--port", "0", "--database", database, "--settle", settle, ...flags];
  const server = await serve("release-api", args, { env, cwd: root });
  const admin = await client(server.url).addUser("admin");
  await admin.ok("POST", "apps", { id: "shop" });
  return { ...server, admin };
}
