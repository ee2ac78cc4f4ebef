// Versions and build numbers have no gaps, so a page is a range of keys, and the count is the newest key.
import { type SelectQueryBuilder, sql } from "kysely";
import type { Build, Config, Procfile, Release, Snapshot } from "../model/records.js";
import { notFound } from "../refusal.js";
import type { Page, Range } from "./page.js";
import { type Db, now, type Tables } from "./schema.js";

export async function listReleases(db: Db, app: string, { limit, offset }: Range): Promise<Page<Release>> {
  const count = await lastVersion(db, app);
  const rows = await db
    .selectFrom("release_releases")
    .selectAll()
    .where("app", "=", app)
    .where("version", "<=", count - offset)
    .orderBy("version", "desc")
    .limit(limit)
    .execute();
  return { count, results: rows.map(toRelease) };
}

export async function listBuilds(db: Db, app: string, { limit, offset }: Range): Promise<Page<Build>> {
  const count = await lastBuildNumber(db, app);
  const rows = await db
    .selectFrom("release_builds")
    .selectAll()
    .where("app", "=", app)
    .where("number", "<=", count - offset)
    .orderBy("number", "desc")
    .limit(limit)
    .execute();
  return { count, results: rows.map(toBuild) };
}

export async function lastVersion(db: Db, app: string): Promise<number> {
  const newest = db.selectFrom("release_releases").select("version").where("app", "=", app);
  return (await newest.orderBy("version", "desc").limit(1).executeTakeFirst())?.version ?? 0;
}

export async function findRelease(db: Db, app: string, version: number): Promise<Release | undefined> {
  const query = db
    .selectFrom("release_releases")
    .selectAll()
    .where("app", "=", app)
    .where("version", "=", version);
  const row = await query.executeTakeFirst();
  return row && toRelease(row);
}

/** The newest release that has not failed, even in mid-rollout; or the newest such before a version. */
export async function currentOf(db: Db, app: string, before?: number): Promise<Snapshot> {
  const current = newestUnfailed(db, app).selectAll();
  const row = await (before ? current.where("version", "<", before) : current).executeTakeFirst();
  // Every app has a first release, until it is destroyed.
  if (!row) throw notFound(`There is no app named ${app}.`);
  return snapshotOf(db, toRelease(row));
}

/** The configs of the newest releases, failed ones too. */
export async function recentConfigs(db: Db, app: string, releases: number): Promise<Config["sections"][]> {
  const newest = db.selectFrom("release_releases").select("config").where("app", "=", app);
  const configs = db.selectFrom("release_configs").select("sections").where("app", "=", app);
  const rows = await configs.where("uuid", "in", newest.orderBy("version", "desc").limit(releases)).execute();
  return rows.map(({ sections }) => JSON.parse(sections));
}

export async function currentProcfile(db: Db, app: string): Promise<Procfile> {
  const builds = db.selectFrom("release_builds").select("procfile");
  const row = await builds.where("uuid", "=", newestUnfailed(db, app).select("build")).executeTakeFirst();
  return row ? JSON.parse(row.procfile) : {};
}

export async function snapshotOf(db: Db, release: Release): Promise<Snapshot> {
  const configs = db.selectFrom("release_configs").selectAll();
  const config = await configs.where("uuid", "=", release.config).executeTakeFirstOrThrow();
  const builds = db.selectFrom("release_builds").selectAll();
  const build = release.build && (await builds.where("uuid", "=", release.build).executeTakeFirstOrThrow());
  return {
    release,
    config: { ...config, sections: JSON.parse(config.sections) },
    build: build ? toBuild(build) : null,
  };
}

export async function insertRelease(db: Db, release: Release): Promise<void> {
  await db
    .insertInto("release_releases")
    .values({ ...release, error: release.error && JSON.stringify(release.error) })
    .execute();
}

export async function updateRelease(db: Db, { uuid, status, summary, error }: Release): Promise<void> {
  await db
    .updateTable("release_releases")
    .set({ status, summary, error: error && JSON.stringify(error), updated: now() })
    .where("uuid", "=", uuid)
    .execute();
}

export async function insertConfig(db: Db, config: Config): Promise<void> {
  await db
    .insertInto("release_configs")
    .values({ ...config, sections: JSON.stringify(config.sections) })
    .execute();
}

export async function insertBuild(db: Db, build: Build): Promise<void> {
  const number = (await lastBuildNumber(db, build.app)) + 1;
  await db
    .insertInto("release_builds")
    .values({ ...build, number, procfile: JSON.stringify(build.procfile) })
    .execute();
}

function newestUnfailed(db: Db, app: string): SelectQueryBuilder<Tables, "release_releases", object> {
  const releases = db.selectFrom("release_releases").where("app", "=", app);
  // A literal, or the partial index would not be used.
  return releases.where("status", "<>", sql.lit("failed")).orderBy("version", "desc").limit(1);
}

async function lastBuildNumber(db: Db, app: string): Promise<number> {
  const newest = db.selectFrom("release_builds").select("number").where("app", "=", app);
  return (await newest.orderBy("number", "desc").limit(1).executeTakeFirst())?.number ?? 0;
}

function toRelease(row: Tables["release_releases"]): Release {
  return { ...row, error: row.error === null ? null : JSON.parse(row.error) };
}

function toBuild({ number: _, ...row }: Tables["release_builds"]): Build {
  return { ...row, procfile: JSON.parse(row.procfile) };
}
