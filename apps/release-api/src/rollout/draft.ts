// What each kind of change would make of the current release. These throw a `Refusal` for an invalid one.

import { refuse } from "../failures/refusal.js";
import type { Build, BuildSource, ChangeKind, Config, Snapshot } from "../model/records.js";
import type { ConfigPatch } from "../model/sections.js";
import { summarizeConfig } from "../model/summary.js";
import { currentOf, findRelease, insertBuild, insertConfig, snapshotOf } from "../store/releases.js";
import { type Store, stamp } from "../store/schema.js";
import { mergeConfig } from "./merge.js";

export interface Draft {
  kind: ChangeKind;
  owner: string;
  summary: string;
  config: Config;
  build: Build | null;
}

export type Drafter = (tx: Store, current: Snapshot) => Promise<Draft>;

export function draftBuild(owner: string, source: BuildSource): Drafter {
  return async (tx, { release, config }) => {
    const build = { ...stamp(release.app, owner), ...source, port: null };
    await insertBuild(tx.db, build);
    const summary = `${owner} deployed ${build.sha.slice(0, 7) || build.image}`;
    return { kind: "build", owner, summary, config, build };
  };
}

export function draftConfig(owner: string, patch: ConfigPatch): Drafter {
  return async (tx, current) => {
    const sections = mergeConfig(current.config.sections, patch);
    const summary = summarizeConfig(owner, current.config.sections, sections);
    if (summary === "") throw refuse(409, `${owner} changed nothing - release stopped`);
    const config = { ...stamp(current.release.app, owner), sections };
    await insertConfig(tx, config);
    return { kind: "config", owner, summary, config, build: current.build };
  };
}

export function draftRollback(owner: string, version: number | undefined): Drafter {
  return async (tx, current) => {
    const { release, config, build } = await rollbackTarget(tx, current, version);
    if (release.version === 1) throw refuse(400, "Cannot roll back to the initial release.");
    if (current.build && !build)
      throw refuse(400, `Cannot roll back to v${release.version}: it has no build.`);
    return { kind: "rollback", owner, summary: `${owner} rolled back to v${release.version}`, config, build };
  };
}

async function rollbackTarget(tx: Store, current: Snapshot, version: number | undefined): Promise<Snapshot> {
  const { app, version: newest } = current.release;
  if (version === undefined) return newest === 1 ? current : currentOf(tx, app, newest);
  if (version < 1) throw refuse(400, "version cannot be below 0");
  const release = await findRelease(tx, app, version);
  if (!release) throw refuse(400, `Cannot roll back to v${version}: ${app} has no such release.`);
  if (release.status === "failed") throw refuse(400, `Cannot roll back to v${version}: it failed.`);
  return snapshotOf(tx, release);
}
