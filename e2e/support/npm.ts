import { join } from "node:path";
import { root } from "@failform/test-support/executables";
import { execa } from "execa";

// Without the settings that `npm run` passes down, which would point npm back at the checkout.
const env = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /^npm_/.test(name))
    .map((name) => [name, undefined]),
);

// An install from git builds, and need not build again what the checkout has built from the same files.
env.TURBO_CACHE_DIR = join(root, ".turbo/cache");
env.NODE_EXTRA_CA_CERTS = process.env.REGISTRY_CA_CERTS;

export const npm = (cwd, ...args) => execa("npm", args, { cwd, env });
