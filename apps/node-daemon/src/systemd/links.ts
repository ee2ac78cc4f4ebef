// Enabling a unit is making symlinks. Doing that here, and not through systemctl, lets it work on a
// disk that is not booted, be shown beforehand, and be undone like any other change to a file.
import { basename, dirname } from "node:path";
import type { Tree } from "../host/tree.js";
import { dependencyFolders } from "./enablement.js";
import { type Install, installOf } from "./install.js";
import { presetOf } from "./presets.js";
import { isUnitName, type Planned, templateOf, UNIT_FOLDER, type UnitFile, UnitFiles } from "./unit-files.js";

/** What a config decides for a unit. */
interface Enablement {
  name: string;
  /** Null to follow the host's presets. */
  enabled: boolean | null;
  /** The config writes its [Install] section, so links that it does not ask for are left-overs. */
  exclusive: boolean;
}

interface LinkChange {
  path: string;
  /** Null to remove it. */
  target: string | null;
  /** The unit in the config that this is done for. */
  unit: string;
}

interface LinkPlan {
  changes: LinkChange[];
  /** Why units that must be enabled cannot be. */
  problems: string[];
  /** Units that the host lacks, which the operator skips. */
  skipped: string[];
}

type Member = UnitFile & Install;

/**
 * The symlinks to make and to remove once `planned` is written. `managed` are the units that the last
 * config decided on: those that this one does not return to the host's presets.
 */
export function planLinks(
  tree: Tree,
  units: Enablement[],
  managed: string[] = [],
  planned: ReadonlyMap<string, Planned> = new Map(),
): LinkPlan {
  const [before, after] = [new UnitFiles(tree), new UnitFiles(tree, planned)];
  const keyOf = (path: string): string => tree.resolve(path, { followLast: false });
  const present = linksUnder(tree).map((path) => ({ path, file: basename(before.follow(path)) }));
  const links = new Map<string, LinkChange>();
  const problems: string[] = [];

  const targetOf = (path: string): string | undefined =>
    links.has(keyOf(path)) ? (links.get(keyOf(path))?.target ?? undefined) : after.readLink(path);
  const set = (unit: string, path: string, target: string | null): void =>
    void links.set(keyOf(path), { path: keyOf(path), target, unit });
  const allLinks = (): typeof present => [
    ...present.filter(({ path }) => !links.has(keyOf(path))),
    ...[...links.values()].flatMap(({ path, target }) => (target ? [{ path, file: basename(target) }] : [])),
  ];

  function remove(unit: string, isDoomed: (link: { path: string; file: string }) => boolean): void {
    for (const { path } of allLinks().filter(isDoomed)) {
      // Neither what the config writes nor a mask is a sign of being enabled.
      if (!planned.get(keyOf(path)) && targetOf(path) !== "/dev/null") set(unit, path, null);
    }
  }

  function disable(unit: string, names: string[]): void {
    // A unit's own link is how the host finds its file, or the name by which the config knows it.
    const own = names
      .filter((name) => after.find(name)?.name === name)
      .map((name) => `${UNIT_FOLDER}/${name}`);
    remove(
      unit,
      ({ path, file }) =>
        !own.includes(path) &&
        [basename(path), templateOf(basename(path)), file].some((name) => names.includes(name)),
    );
  }

  function enable(unit: string, members: Member[], refuse: (reason: string) => void): void {
    for (const { path: file, text, dependencies, aliases, problems: reasons } of members) {
      if (text === null) continue;
      for (const reason of reasons) refuse(`unit "${unit}" cannot be enabled: ${reason}`);
      for (const link of [...aliases, ...dependencies].filter((one) => one !== file)) {
        const leadsTo = targetOf(link) && basename(links.get(keyOf(link))?.target ?? after.follow(link));
        const isAnothers =
          leadsTo && leadsTo !== basename(file) && (leadsTo === "null" || after.find(leadsTo));
        const isFile = after.exists(link) && after.readLink(link) === undefined;
        if (isFile || (isAnothers && aliases.includes(link)))
          refuse(`enabling unit "${unit}" would replace "${link}" with a link`);
        else set(unit, link, (keyOf(after.follow(link)) === keyOf(file) && after.readLink(link)) || file);
      }
    }
  }

  function removeOutdated({ name, exclusive }: Omit<Enablement, "enabled">): void {
    const [[earlier], [unit]] = [membersOf(before, name), membersOf(after, name)];
    const [asked, asks] = [linksOf(earlier), linksOf(unit)];
    const isLeftOver = ({ path, file }: { path: string; file: string }): boolean =>
      exclusive &&
      asks.length > 0 &&
      path !== `${UNIT_FOLDER}/${name}` &&
      (dirname(path) === UNIT_FOLDER ? file === name : basename(path) === unit?.installedAs);
    const isOwn = ({ file }: { file: string }): boolean => basename(earlier?.path ?? "") === file;
    remove(
      name,
      (link) => !asks.includes(link.path) && ((asked.includes(link.path) && isOwn(link)) || isLeftOver(link)),
    );
  }

  function preset(name: string): void {
    const members = membersOf(after, name);
    if (members[0]?.name !== name || members[0].text === null) return;
    const { verb, names } = presetOf(after, name);
    if (verb === "disable") disable(name, namesOf(name, members));
    // As for the operator, a preset that cannot be followed is no failure.
    if (verb === "enable") for (const one of names) enable(name, membersOf(after, one), () => {});
  }

  const decided = units.filter(({ name, enabled }) => enabled !== null && after.find(name));
  const [on, off] = [decided.filter(({ enabled }) => enabled), decided.filter(({ enabled }) => !enabled)];
  const switchOn = (name: string, members: Member[]): void => {
    const refuse = (reason: string): void => void problems.push(reason);
    if (members[0]?.text === null) refuse(`unit "${name}" is masked, and so cannot be enabled`);
    enable(name, members, refuse);
  };

  const named = units.map(({ name }) => name);
  const released = managed.filter((name) => !named.includes(name));
  const reachedIn = (files: UnitFiles, names: string[]): string[] =>
    names.flatMap((name) => namesOf(name, membersOf(files, name)));
  const reached = reachedIn(after, [...released, ...named]);
  // A unit that a config's `Also` brought in leaves the config with it.
  const leaving = [...released, ...reachedIn(before, managed).filter((name) => !reached.includes(name))];
  for (const name of leaving) {
    removeOutdated({ name, exclusive: false });
    if (!after.find(name)) disable(name, [name]);
  }
  for (const unit of units) removeOutdated(unit);
  for (const name of [...leaving, ...units.flatMap(({ name, enabled }) => (enabled === null ? [name] : []))])
    preset(name);
  // Disabling comes first, as it frees aliases, and again afterwards, as `Also` may have undone it.
  for (const { name } of off) disable(name, namesOf(name, membersOf(after, name)));
  for (const { name } of on) switchOn(name, membersOf(after, name));
  for (const { name } of off) disable(name, namesOf(name, membersOf(after, name).slice(0, 1)));
  for (const { name } of on) enable(name, membersOf(after, name).slice(0, 1), () => {});

  return {
    changes: [...links.values()].filter(({ path, target }) => target !== (after.readLink(path) ?? null)),
    problems,
    skipped: units.flatMap(({ name, enabled }) => (enabled !== null && !after.find(name) ? [name] : [])),
  };
}

/** The unit, and then those that its `Also` brings in. */
function membersOf(files: UnitFiles, name: string): Member[] {
  const members: Member[] = [];
  // A set also visits what is added on the way, and each only once.
  const names = new Set([name]);
  for (const one of names) {
    const unit = files.find(one);
    if (!unit) continue;
    const member = { ...unit, ...installOf(files, unit) };
    members.push(member);
    if (unit.text !== null) for (const other of member.also) names.add(other);
  }
  return members;
}

function namesOf(name: string, members: Member[]): string[] {
  return [name, ...members.map((member) => member.name)];
}

function linksOf(member: Member | undefined): string[] {
  return member ? [...member.aliases, ...member.dependencies] : [];
}

function linksUnder(tree: Tree): string[] {
  return [UNIT_FOLDER, ...dependencyFolders(tree)]
    .flatMap((folder) => tree.list(folder).map((name) => `${folder}/${name}`))
    .filter((path) => isUnitName(basename(path)) && tree.readLink(path) !== undefined);
}
