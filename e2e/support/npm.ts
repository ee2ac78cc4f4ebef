import { execa } from "execa";

// Without the settings that `npm run` passes down, which would point npm back at the checkout.
const env = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /^npm_/.test(name))
    .map((name) => [name, undefined]),
);

export const npm = (cwd, ...args) =>
  execa("npm", args, { cwd, env: { ...env, NODE_EXTRA_CA_CERTS: process.env.REGISTRY_CA_CERTS } });
