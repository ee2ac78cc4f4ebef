import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { toEnvelope } from "@failform/error-envelope";
import { parseDocument } from "yaml";
import { type Access, invalidConfig, readSetting } from "./access.js";

interface Kubeconfig {
  file: string;
  content: Record<string, unknown>;
}

const MAX_BYTES = 16 * 2 ** 20;

/** Merges as kubectl does: the first file to set a value or define a name wins. */
export async function readKubeconfig(files: string[], chosen?: string): Promise<Access> {
  // Not a static import: the library is ESM only, and this is built as CommonJS too.
  const { newClusters, newContexts, newUsers } = await import("@kubernetes/client-node/dist/config_types.js");
  const configs = files.map(load);
  const source = `kubeconfig ${files.join(", ")}`;
  const current = chosen ?? configs.map(({ content }) => content["current-context"]).find(Boolean);
  if (!current) {
    throw invalidConfig(`${source} has no current-context`, { hint: choices(configs, "contexts") });
  }

  function find<T>(section: string, name: string, parse: (entries: unknown[]) => T[]): Found<T> {
    for (const config of configs) {
      const entry = entriesOf(config, section).find((candidate) => String(candidate.name) === name);
      try {
        const [value] = entry ? parse([entry]) : [];
        if (entry && value) return { value, entry, folder: dirname(config.file) };
      } catch (error) {
        const fault = error instanceof TypeError ? "a field has the wrong type" : toEnvelope(error).message;
        throw invalidConfig(
          `kubeconfig ${config.file}: "${name}" in ${section}: ${fault.replace(/^\w+\[0]\./, "")}`,
        );
      }
    }
    throw invalidConfig(`${source} has no ${section.slice(0, -1)} "${name}"`, {
      hint: choices(configs, section),
    });
  }

  const context = find("contexts", String(current), newContexts).value;
  const cluster = find("clusters", String(context.cluster), newClusters);
  const user = context.user ? find("users", String(context.user), newUsers) : undefined;
  const exec = user?.value.exec;
  return {
    source,
    namespace: context.namespace && String(context.namespace),
    cluster: { ...cluster.value, caFile: beside(cluster, cluster.value.caFile) },
    user: {
      name: "anonymous",
      ...user?.value,
      certFile: beside(user, user?.value.certFile),
      keyFile: beside(user, user?.value.keyFile),
      exec: /[/\\]/.test(exec?.command) ? { ...exec, command: beside(user, exec.command) } : exec,
    },
    // The library's parser does not know this field.
    tokenFile: beside(user, Object(user?.entry.user).tokenFile),
  };
}

interface Found<T> {
  value: T;
  entry: Record<string, unknown>;
  folder: string;
}

function beside(found: Found<unknown> | undefined, path: unknown): string | undefined {
  return found && path ? resolve(found.folder, String(path)) : undefined;
}

function entriesOf({ content, file }: Kubeconfig, section: string): Record<string, unknown>[] {
  const entries = content[section] ?? [];
  if (!Array.isArray(entries)) throw invalidConfig(`kubeconfig ${file}: ${section} must be a list`);
  return entries.map(Object);
}

function choices(configs: Kubeconfig[], section: string): string {
  const names = configs.flatMap((config) => entriesOf(config, section)).map(({ name }) => name);
  return names.length > 0 ? `its ${section} are: ${names.join(", ")}` : `it defines no ${section}`;
}

function load(file: string): Kubeconfig {
  const source = `kubeconfig ${file}`;
  if (statSync(file).size > MAX_BYTES) throw invalidConfig(`${source} is larger than 16 MiB`);
  const document = parseDocument(decode(readSetting(file, "file", source)), {
    merge: true,
    logLevel: "silent",
  });
  const [fault] = document.errors;
  if (fault) {
    // Without the quoted lines that follow, which may hold a credential.
    const [what] = fault.message.split(/ at line \d|\n/);
    const [at] = fault.linePos ?? [];
    throw invalidConfig(`${source}${at ? `:${at.line}:${at.col}` : ""} is not valid YAML: ${what}`);
  }
  let content: unknown;
  try {
    content = document.toJS() ?? {};
  } catch (error) {
    throw invalidConfig(`${source} is not valid YAML: ${toEnvelope(error).message}`);
  }
  if (typeof content !== "object" || Array.isArray(content)) {
    throw invalidConfig(`${source} must be a mapping with clusters, users and contexts`);
  }
  return { file, content: { ...content } };
}

// kubectl reads UTF-16 too, which is what PowerShell's `>` writes.
function decode(bytes: Buffer): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, "\n");
}
