import { randomUUID } from "node:crypto";
import { type Database, type Migration, openDatabase } from "@failform/database";
import type { Kysely } from "kysely";
import type { Build, Domain, Release, Stamp } from "../model/records.js";

/** Objects are stored as JSON text, and times as ISO text or, where they are compared, milliseconds. */
export interface Tables {
  release_users: {
    username: string;
    email: string;
    first_name: string;
    last_name: string;
    password: string;
    is_admin: number;
    last_login: string | null;
    joined: string;
  };
  release_tokens: { hash: string; username: string; created: string };
  release_attempts: { subject: string; attempts: number; expires: number };
  release_apps: Omit<Stamp, "app"> &
    Record<"id" | "scheduler" | "structure" | "settings" | "updated", string>;
  release_collaborators: { app: string; username: string };
  release_domains: Domain;
  release_builds: Omit<Build, "procfile"> & { number: number; procfile: string };
  release_configs: Stamp & { sections: string };
  release_releases: Omit<Release, "error"> & { error: string | null };
  release_operations: { app: string; intent: string; holder: string; expires: number; takeovers: number };
}

export type Store = Database<Tables>;
/** The database, or a transaction on it. */
export type Db = Kysely<Tables>;

const APP = "app text not null references release_apps (id) on delete cascade";
const USER = "username text not null references release_users (username) on delete cascade";
const STAMP = `uuid text not null unique, ${APP}, owner text not null, created text not null`;

// A released migration never changes, and neither do the fragments above.
const migrations: Migration[] = [
  (dialect) => {
    // So that names sort alike in both databases.
    const name = dialect === "postgres" ? 'text collate "C"' : "text";
    return [
      `create table release_users (username ${name} not null primary key, email text not null,
        first_name text not null, last_name text not null, password text not null,
        is_admin integer not null, last_login text, joined text not null)`,
      `create table release_tokens (hash text not null primary key, ${USER}, created text not null)`,
      "create index release_tokens_by_user on release_tokens (username, created)",
      `create table release_attempts (subject text not null primary key, attempts integer not null,
        expires bigint not null)`,
      `create table release_apps (id ${name} not null primary key, uuid text not null unique,
        owner text not null references release_users (username), scheduler text not null,
        structure text not null, settings text not null, created text not null, updated text not null)`,
      `create table release_collaborators (${APP}, ${USER}, primary key (app, username))`,
      `create table release_domains (domain text not null primary key, ${STAMP})`,
      "create index release_domains_by_app on release_domains (app, created)",
      `create table release_builds (${STAMP}, number integer not null, image text not null, sha text not null,
        dockerfile text not null, procfile text not null, primary key (app, number))`,
      `create table release_configs (${STAMP}, sections text not null, primary key (app, uuid))`,
      `create table release_releases (${STAMP}, version integer not null, kind text not null,
        summary text not null, status text not null, error text, config text not null, build text,
        updated text not null, primary key (app, version))`,
      "create index release_releases_unfailed on release_releases (app, version) where status <> 'failed'",
      `create table release_operations (${APP} primary key, intent text not null, holder text not null,
        expires bigint not null, takeovers integer not null)`,
    ];
  },
];

export function openStore(url: string | undefined): Promise<Store> {
  return openDatabase<Tables>({ url, app: "release-api", migrations });
}

export function stamp(app: string, owner: string): Stamp {
  return { uuid: randomUUID(), app, owner, created: now() };
}

export function now(): string {
  return new Date().toISOString();
}
