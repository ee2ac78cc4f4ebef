import { resolve } from "node:path";
import { type Access, type AuthProviderSettings, invalidConfig, type ProviderConfig } from "../access.js";
import { clusterOf, userOf } from "./entries.js";
import type { Fields } from "./fields.js";
import { editKubeconfigFile, readKubeconfigFile } from "./file.js";

type Section = "context" | "cluster" | "user";

interface Kubeconfig {
  file: string;
  content: Fields;
}

interface Entry {
  file: string;
  name: string;
  fields: Fields;
}

/**
 * Merges as kubectl does: the first file to set a value or define a name wins. Files that choose no
 * context give `fallback`.
 */
export function readKubeconfig(files: string[], chosen: string | undefined, fallback: Access | null): Access {
  const configs = files.map(load);
  const source = `kubeconfig ${files.join(", ")}`;
  const current = chosen || configs.map(({ content }) => content.text("current-context")).find(Boolean);
  if (!current && fallback) return fallback;
  if (!current)
    throw invalidConfig(`${source} has no current-context`, { hint: choices(configs, "context") });

  function need(section: Section, name = ""): Entry {
    const entry = find(configs, section, name);
    if (entry) return entry;
    throw invalidConfig(`${source} has no ${section} "${name}"`, { hint: choices(configs, section) });
  }

  const context = need("context", current).fields;
  const cluster = clusterOf(need("cluster", context.text("cluster")).fields);
  const name = context.text("user");
  // kubectl needs no user over plain HTTP, as behind `kubectl proxy`.
  const user = name && (/^http:/i.test(cluster.server) ? find(configs, "user", name) : need("user", name));
  return {
    source,
    namespace: context.text("namespace"),
    cluster,
    user: user ? { ...userOf(user.fields), authProvider: authProviderOf(user) } : {},
  };
}

function load(file: string): Kubeconfig {
  return { file, content: readKubeconfigFile(file) };
}

function find(configs: Kubeconfig[], section: Section, name: string): Entry | undefined {
  for (const { file, content } of configs) {
    const entry = content.mappings(`${section}s`).find((candidate) => candidate.text("name") === name);
    const fields = entry?.calledBy(`kubeconfig ${file}: "${name}" in ${section}s: `).mapping(section);
    if (fields) return { file, name, fields };
  }
  return undefined;
}

function namesIn(configs: Kubeconfig[], section: Section): (string | undefined)[] {
  return configs.flatMap(({ content }) => content.mappings(`${section}s`)).map((entry) => entry.text("name"));
}

function choices(configs: Kubeconfig[], section: Section): string {
  const names = namesIn(configs, section);
  return names.length > 0 ? `its ${section}s are: ${names.join(", ")}` : `it defines no ${section}s`;
}

function authProviderOf(user: Entry): AuthProviderSettings | undefined {
  if (!user.fields.raw("auth-provider")) return undefined;
  const file = resolve(user.file);
  return {
    name: user.fields.mapping("auth-provider").required("name"),
    config: providerConfigOf(user),
    reload: () => providerConfigOf(find([load(file)], "user", user.name) ?? user),
    save: (changes) =>
      editKubeconfigFile(file, (document) => {
        const index = namesIn([load(file)], "user").indexOf(user.name);
        if (index < 0) throw new Error(`it has no user "${user.name}" any more`);
        for (const [key, value] of Object.entries(changes))
          document.setIn(["users", index, "user", "auth-provider", "config", key], value);
      }),
  };
}

function providerConfigOf({ fields }: Entry): ProviderConfig {
  const config = fields.mapping("auth-provider").mapping("config");
  return Object.fromEntries(config.keys().map((key) => [key, config.text(key)]));
}
