import { createHash } from "node:crypto";
import { z } from "zod";
import { UNIT_FOLDER } from "../systemd/enablement.js";
import type { Config, ConfigFile } from "./merge.js";

/** What a config says of one path. `empty` is an empty drop-in, and `unmasked` a bare `mask: false`. */
export type ConfiguredPath =
  ({ kind: "file" } & ConfigFile) | { kind: "masked" | "unmasked" | "empty"; path: string };

/** All that a check needs of a config. It holds no contents, and is part of the stored state. */
export const expectationSchema = z.object({
  name: z.string(),
  image: z.string().nullable(),
  kernelArguments: z.array(z.string()),
  paths: z.array(
    z.union([
      z.object({
        kind: z.literal("file"),
        path: z.string(),
        mode: z.int(),
        size: z.int(),
        sha256: z.string(),
      }),
      z.object({ kind: z.enum(["masked", "unmasked", "empty"]), path: z.string() }),
    ]),
  ),
  units: z.array(z.object({ name: z.string(), enabled: z.boolean() })),
});

export type Expectation = z.infer<typeof expectationSchema>;

// Other operators rotate these certificates and secrets in place.
const NEVER_CHECKED = [
  "/etc/kubernetes/kubelet-ca.crt",
  "/etc/kubernetes/static-pod-resources/configmaps/cloud-config/ca-bundle.pem",
  "/etc/mco/internal-registry-pull-secret.json",
];

export function expectationOf(config: Config): Expectation {
  const checked = configuredPaths(config).filter(({ path }) => !NEVER_CHECKED.includes(path));
  return {
    name: config.name,
    image: config.image,
    kernelArguments: config.kernelArguments,
    paths: checked.map((wanted) => {
      if (wanted.kind !== "file") return wanted;
      const { kind, path, mode, content } = wanted;
      return { kind, path, mode, size: content.length, sha256: sha256(content) };
    }),
    units: config.units.flatMap(({ name, enabled, mask }) =>
      typeof enabled === "boolean" && !mask ? [{ name, enabled }] : [],
    ),
  };
}

/** The config's files, then its drop-ins and units, which win over a file at the same path. */
export function configuredPaths({ files, units }: Config): ConfiguredPath[] {
  const all: ConfiguredPath[] = files.map((file) => ({ kind: "file", ...file }));
  const addText = (path: string, text: string): void =>
    void all.push({ kind: "file", path, content: Buffer.from(text), mode: 0o644, user: {}, group: {} });
  for (const { name, contents, mask, dropins } of units) {
    const path = `${UNIT_FOLDER}/${name}`;
    for (const dropin of dropins) {
      if (dropin.contents) addText(`${path}.d/${dropin.name}`, dropin.contents);
      else all.push({ kind: "empty", path: `${path}.d/${dropin.name}` });
    }
    if (mask) all.push({ kind: "masked", path });
    else if (contents) addText(path, contents);
    else if (mask === false && !files.some((file) => file.path === path))
      all.push({ kind: "unmasked", path });
  }
  return [...new Map(all.map((wanted) => [wanted.path, wanted])).values()];
}

export function digestOf(config: Config): string {
  const files = config.files.map(({ content, ...rest }) => [rest, sha256(content)]);
  return sha256(JSON.stringify({ ...config, files }));
}

export function sha256(data: Buffer | string): string {
  return createHash("sha256").update(data).digest("hex");
}
