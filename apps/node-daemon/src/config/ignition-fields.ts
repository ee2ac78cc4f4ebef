import type { FieldPath } from "@failform/cli-kit/files";
import { z } from "zod";

/** The fields of a mapping, or of each mapping in a list. With `null`, the value is not looked into. */
type Fields = { [name: string]: Fields | null };

/** A field that Ignition reports as unused. It does use one that differs from `meant` only in case. */
interface StrayField {
  path: FieldPath;
  meant: string | undefined;
}

const mapping = z.record(z.string(), z.unknown());
const versioned = z.object({ ignition: z.object({ version: z.string() }) });

/** An Ignition config with only the fields that its version has, each under its own spelling. */
export function knownFields(config: unknown): { known: unknown; major: 2 | 3; strays: StrayField[] } {
  const stated = versioned.safeParse(pick(config, { ignition: named("version") }, [], [])).data;
  const [, major, minor = Infinity] = /^([23])\.(\d+)\./.exec(stated?.ignition.version ?? "") ?? [];
  const strays: StrayField[] = [];
  const known = pick(config, (major === "2" ? fieldsOf2 : fieldsOf3)(Number(minor)), [], strays);
  return { known, major: major === "2" ? 2 : 3, strays };
}

function pick(value: unknown, fields: Fields | null, path: FieldPath, strays: StrayField[]): unknown {
  if (!fields) return value;
  if (Array.isArray(value)) return value.map((item, index) => pick(item, fields, [...path, index], strays));
  const given = mapping.safeParse(value).data;
  if (!given) return value;
  const known: Record<string, unknown> = {};
  for (const [key, inner] of Object.entries(given)) {
    const meant = Object.keys(fields).find((name) => name.toLowerCase() === key.toLowerCase());
    const isUsed = meant !== undefined && (meant === key || !(meant in given));
    if (meant !== key) strays.push({ path: [...path, key], meant: isUsed ? meant : undefined });
    if (isUsed) known[meant] = pick(inner, fields[meant] ?? null, [...path, key], strays);
  }
  return known;
}

function named(names: string): Fields {
  return Object.fromEntries(names.split(" ").map((name) => [name, null]));
}

const ACCOUNT = "uid gecos homeDir noCreateHome primaryGroup groups noUserGroup noLogInit shell system";
const timeouts = named("httpResponseHeaders httpTotal");
const dropins = named("name contents");
const verification = named("hash");

function fieldsOf3(minor: number): Fields {
  const since = (first: number, fields: Fields): Fields => (minor >= first ? fields : {});
  const resource = { ...named("source compression"), verification, ...since(1, named("httpHeaders")) };
  const owner = named("id name");
  return {
    ignition: {
      version: null,
      config: { merge: null, replace: resource },
      timeouts,
      security: { tls: { certificateAuthorities: resource } },
      ...since(1, { proxy: named("httpProxy httpsProxy noProxy") }),
    },
    storage: {
      files: { ...named("path mode overwrite append"), contents: resource, user: owner, group: owner },
      ...named("disks filesystems raid directories links"),
      ...since(2, named("luks")),
    },
    systemd: { units: { ...named("name contents enabled mask"), dropins } },
    passwd: {
      users: {
        ...named(`name sshAuthorizedKeys passwordHash ${ACCOUNT}`),
        ...since(2, named("shouldExist")),
      },
      groups: null,
    },
    ...since(3, { kernelArguments: named("shouldExist shouldNotExist") }),
  };
}

function fieldsOf2(minor: number): Fields {
  const since = (first: number, fields: Fields): Fields => (minor >= first ? fields : {});
  const owner = { id: null, ...since(1, named("name")) };
  return {
    ignition: {
      version: null,
      config: named("append replace"),
      ...since(1, { timeouts }),
      ...since(2, { security: { tls: named("certificateAuthorities") } }),
    },
    storage: {
      files: {
        ...named("filesystem path mode"),
        contents: { ...named("source compression"), verification },
        user: owner,
        group: owner,
        ...since(2, named("overwrite append")),
      },
      ...named("disks filesystems raid"),
      ...since(1, named("directories links")),
    },
    systemd: { units: { ...named("name contents enable mask"), dropins, ...since(1, named("enabled")) } },
    networkd: named("units"),
    passwd: {
      users: { ...named("name sshAuthorizedKeys passwordHash create"), ...since(1, named(ACCOUNT)) },
      groups: null,
    },
  };
}
