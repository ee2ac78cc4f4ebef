// What records look like on the wire.
import type { Envelope } from "@failform/error-envelope";
import { z } from "zod";
import { exceptionOf } from "../failures/to-deis.js";
import {
  type App,
  type Build,
  type Procfile,
  type Release,
  type Stamp,
  toSeconds,
  type User,
} from "../model/records.js";
import type { Pod } from "../schedulers/scheduler.js";

const time = z.string().meta({ format: "date-time" });
export const textMap = z.record(z.string(), z.string());
export const empty = z.undefined().describe("No content");

export const stamped = z.object({
  uuid: z.string(),
  app: z.string(),
  owner: z.string(),
  created: time,
  updated: time,
});

export function stampView(record: Stamp & { updated?: string }): z.infer<typeof stamped> {
  const { uuid, app, owner, created, updated = created } = record;
  return { uuid, app, owner, created: toSeconds(created), updated: toSeconds(updated) };
}

export const userSchema = z.object({
  username: z.string(),
  email: z.string(),
  first_name: z.string(),
  last_name: z.string(),
  is_superuser: z.boolean(),
  is_staff: z.boolean(),
  is_active: z.boolean(),
  last_login: time.nullable(),
  date_joined: time,
});

export function userView(user: User): z.infer<typeof userSchema> {
  return {
    ...user,
    is_superuser: user.isAdmin,
    is_staff: user.isAdmin,
    is_active: true,
    last_login: user.last_login && toSeconds(user.last_login),
    date_joined: toSeconds(user.joined),
  };
}

export const appSchema = stamped
  .omit({ app: true })
  .extend({ id: z.string(), structure: z.record(z.string(), z.int()), procfile_structure: textMap });

export function appView(app: App, procfile: Procfile): z.infer<typeof appSchema> {
  const { id, structure } = app;
  return { ...stampView({ ...app, app: id }), id, structure, procfile_structure: procfile };
}

export const buildSchema = stamped.extend({
  image: z.string(),
  sha: z.string(),
  dockerfile: z.string(),
  procfile: textMap,
});

export function buildView(build: Build): z.infer<typeof buildSchema> {
  return { ...build, ...stampView(build) };
}

// It was made valid when it was stored, and a later version's fields must pass.
const envelope = z.custom<Envelope>().meta({
  type: "object",
  required: ["name", "message", "cause", "phase"],
  description: "A Failform envelope, as in @failform/error-envelope/envelope.schema.json",
});

export const releaseSchema = stamped.extend({
  version: z.int(),
  summary: z.string(),
  status: z.enum(["pending", "succeeded", "failed"]),
  failed: z.boolean(),
  exception: z.string().nullable(),
  error: envelope.nullable(),
  config: z.string(),
  build: z.string().nullable(),
});

export function releaseView(release: Release): z.infer<typeof releaseSchema> {
  const { status, error } = release;
  return { ...release, ...stampView(release), failed: status === "failed", exception: exceptionOf(error) };
}

export const podSchema = z.object({
  name: z.string(),
  type: z.string(),
  release: z.string(),
  started: time,
  state: z.string(),
  port: z.int().optional().describe("The PORT that a local process was given."),
});

export function podView(pod: Pod): z.infer<typeof podSchema> {
  return { ...pod, release: `v${pod.version}`, started: toSeconds(pod.started) };
}

export const failedRelease = z
  .object({ detail: z.string(), hint: z.string().optional(), version: z.int().optional() })
  .describe("It failed or was refused. `version` is the failed release that holds the envelope.");
