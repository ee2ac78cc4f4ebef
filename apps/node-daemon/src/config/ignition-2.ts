import { posix } from "node:path";
import { groupBy } from "@failform/runtime/group-by";
import { z } from "zod";
import { file, flag, type Ignition, reference, storage, unit, unsupported, user } from "./ignition-3.js";

const file2 = file.extend({
  filesystem: z.string().min(1, 'must be "root"'),
  path: z
    .string()
    .transform((path) => (posix.isAbsolute(path) ? posix.resolve(path) : path))
    .pipe(file.shape.path),
  append: flag,
});
const unit2 = unit.extend({ enable: flag });
const noNetworkd = "cannot be translated to Ignition 3; put the units under storage.files";

export const ignition2 = z.object({
  ignition: z.object({
    version: z.string(),
    config: z.object({ append: unsupported, replace: reference }).nullish(),
  }),
  storage: storage
    .extend({
      files: z.array(file2).nullish(),
      filesystems: z.array(z.object({ name: z.string().nullish() })).nullish(),
    })
    .nullish(),
  systemd: z.object({ units: z.array(unit2).nullish() }).nullish(),
  networkd: z.object({ units: z.array(z.unknown()).max(0, noNetworkd).nullish() }).nullish(),
  passwd: z.object({ users: z.array(user).nullish(), groups: unsupported }).nullish(),
});

/** The mode of a file that states none. Before 2.2, that cannot be told from a mode of 0. */
export function impliedMode(version: string): 0 | undefined {
  return version < "2.2" ? 0 : undefined;
}

/**
 * Translates as the operator does. Of entries with one name the last is taken whole, but for drop-ins and
 * keys, which add up. In Ignition 2, `false` and `""` mean unset, so they override no earlier config.
 */
export function translate({ ignition, storage, systemd, passwd }: z.infer<typeof ignition2>): Ignition {
  const { version, config } = ignition;
  return {
    ignition: { version, config: { merge: config?.append, replace: config?.replace } },
    storage: {
      ...storage,
      filesystems: storage?.filesystems?.filter(({ name }) => name !== "root"),
      files: latestFirst(storage?.files, "path").map(([latest]) => translateFile(latest, version)),
    },
    systemd: { units: latestFirst(systemd?.units, "name").map(translateUnit) },
    passwd: { groups: passwd?.groups, users: latestFirst(passwd?.users, "name").map(translateUser) },
  };
}

type Versions<Schema> = [z.infer<Schema>, ...z.infer<Schema>[]];

function latestFirst<Item>(items: Item[] | null | undefined, key: keyof Item): [Item, ...Item[]][] {
  return [...groupBy(items?.toReversed() ?? [], (item) => item[key]).values()];
}

function translateFile(given: z.infer<typeof file2>, version: string): z.infer<typeof file> {
  const { path, mode, user, group, append, contents } = given;
  return {
    path,
    mode: mode ?? impliedMode(version),
    user: { id: user?.id, name: user?.name || undefined },
    group: { id: group?.id, name: group?.name || undefined },
    // No source is an empty file, even where an earlier config gave it contents.
    ...(append ? { append: [contents] } : { contents: contents ?? Buffer.alloc(0) }),
  };
}

function translateUnit(versions: Versions<typeof unit2>): z.infer<typeof unit> {
  const [{ name, contents, enabled, enable, mask }] = versions;
  const dropins = versions.toReversed().flatMap((version) => version.dropins ?? []);
  return {
    name,
    contents: contents || undefined,
    enabled: enabled ?? (enable || undefined),
    mask: mask || undefined,
    dropins: latestFirst(dropins, "name").map(([last]) => ({
      ...last,
      contents: last.contents || undefined,
    })),
  };
}

function translateUser(versions: Versions<typeof user>): z.infer<typeof user> {
  const [{ name, passwordHash, ...others }] = versions;
  // A list that is not given must not become an empty one, which revokes the host's keys.
  const hasKeys = versions.some((version) => version.sshAuthorizedKeys);
  return {
    ...Object.fromEntries(Object.entries(others).filter(([, value]) => value !== "" && value !== false)),
    name,
    passwordHash,
    sshAuthorizedKeys: hasKeys ? versions.flatMap((version) => version.sshAuthorizedKeys ?? []) : undefined,
  };
}
