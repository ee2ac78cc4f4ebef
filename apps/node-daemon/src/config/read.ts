import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "@failform/cli-kit";
import { cannotRead, readDocuments, type Source } from "@failform/cli-kit/files";
import { z } from "zod";
import { type Config, mergeConfigs, OPERATOR, roleOf } from "./merge.js";
import { type MachineConfig, machineConfigSchema, metadataSchema } from "./schema.js";
import { warningsAbout } from "./warnings.js";

const resource = z.object({
  kind: z.enum(["MachineConfig", "MachineConfigList", "List"], "must be MachineConfig, or a List of them"),
  items: z.array(z.unknown()).nullish(),
});

// Every other pool builds on the workers' configs.
const CONTROL_PLANE = ["master", "arbiter"];

/** The MachineConfigs in these files and folders, merged. With `role`, only that pool's are looked into. */
export async function readConfig(
  paths: string[],
  role?: string,
  warn?: (line: string) => void,
): Promise<Config> {
  const roles = role === undefined || CONTROL_PLANE.includes(role) ? [role] : [role, "worker"];
  const configs = new Map<string, MachineConfig>();
  for (const file of configFiles(paths)) {
    for (const source of (await readDocuments(file, { yaml: "kubernetes" })).flatMap(itemsOf)) {
      if (role !== undefined && !roles.includes(roleOf(source.parse(metadataSchema)) ?? "")) continue;
      const config = source.parse(machineConfigSchema.strict);
      const { name } = config.metadata;
      if (configs.has(name)) throw source.problem(["metadata", "name"], `"${name}" is given twice`);
      configs.set(name, config);
      for (const warning of warningsAbout(source)) warn?.(`warning: ${warning}`);
    }
  }
  const all = [...configs.values()];
  if (!all.some((config) => role === undefined || roleOf(config) === role)) {
    const label = role === undefined ? "" : ` with the label ${OPERATOR}/role=${role}`;
    throw new InputError(`there is no MachineConfig${label} in ${paths.join(", ")}`);
  }
  return mergeConfigs(all);
}

/** Hidden names are left out of a folder: a mounted ConfigMap keeps its older versions under them. */
export function configFiles(paths: string[]): string[] {
  return paths.flatMap((path) => {
    try {
      if (path === "-" || !statSync(path).isDirectory()) return [path];
      const names = readdirSync(path).filter((name) => /^[^.].*\.(?:ya?ml|json)$/i.test(name));
      return names.sort().map((name) => join(path, name));
    } catch (error) {
      throw cannotRead(path, error);
    }
  });
}

function itemsOf(source: Source): Source[] {
  const { kind, items } = source.parse(resource);
  if (kind === "MachineConfig") return [source];
  const members = (items ?? []).map((_, index) => source.at("items", index));
  // The API server leaves the kind out of a typed list's items.
  return kind === "List" ? members.flatMap(itemsOf) : members;
}
