import { z } from "zod";
import { notFound } from "../../failures/refusal.js";
import { requireSuccess } from "../../failures/to-deis.js";
import { processType } from "../../model/sections.js";
import { makeRelease, requireBuild } from "../../rollout/change.js";
import type { Controller } from "../../rollout/controller.js";
import { draftBuild, draftRollback } from "../../rollout/draft.js";
import { findRelease, listBuilds, listReleases } from "../../store/releases.js";
import { APP, type Api } from "../api.js";
import { filled, numeric } from "../input.js";
import { linked, paged, range } from "../pages.js";
import { buildSchema, buildView, failedRelease, releaseSchema, releaseView } from "../views.js";

const buildSource = z.strictObject({
  image: filled.max(512).regex(/^[!-~]+$/, "An image name has no spaces, and only ASCII characters."),
  sha: z
    .string()
    .regex(/^\w{0,64}$/, "Give a commit's hash.")
    .default(""),
  dockerfile: z.string().default(""),
  procfile: z
    .record(processType, filled)
    .nullish()
    .transform((procfile) => procfile ?? {}),
});

const NOT_A_VERSION = "Give a version number, without the v.";
const version = numeric(NOT_A_VERSION).pipe(z.int32(NOT_A_VERSION));

export function releaseRoutes(api: Api, controller: Controller): void {
  const { store } = controller;

  api.get(`${APP}/builds`, {
    schema: {
      summary: "List builds, newest first",
      "x-access": "collaborator",
      querystring: range,
      response: { 200: paged(buildSchema) },
    },
    handler: async (request) =>
      linked(request, await listBuilds(store.db, request.app.id, request.query), buildView),
  });

  api.post(`${APP}/builds`, {
    schema: {
      summary: "Deploy an image, and wait for the rollout",
      "x-access": "deployer",
      body: buildSource,
      response: { 201: buildSchema, 400: failedRelease },
    },
    async handler({ app, user, body }, reply) {
      const snapshot = await makeRelease(controller, app, draftBuild(user.username, body));
      requireSuccess(snapshot.release);
      return reply.code(201).send(buildView(requireBuild(snapshot)));
    },
  });

  api.get(`${APP}/releases`, {
    schema: {
      summary: "List releases, newest first",
      "x-access": "collaborator",
      querystring: range,
      response: { 200: paged(releaseSchema) },
    },
    handler: async (request) =>
      linked(request, await listReleases(store, request.app.id, request.query), releaseView),
  });

  api.get(`${APP}/releases/v:version`, {
    schema: {
      summary: "Get a release",
      "x-access": "collaborator",
      params: z.object({ id: z.string(), version: z.string() }),
      response: { 200: releaseSchema },
    },
    async handler({ app, params }) {
      const release =
        /^\d{1,9}$/.test(params.version) && (await findRelease(store, app.id, Number(params.version)));
      if (!release) throw notFound(`${app.id} has no release v${params.version}.`);
      return releaseView(release);
    },
  });

  api.post(`${APP}/releases/rollback`, {
    schema: {
      summary: "Release an earlier build and config again; by default the previous that succeeded",
      "x-access": "deployer",
      body: z.strictObject({ version: version.nullish() }),
      response: { 201: z.object({ version: z.int() }), 400: failedRelease, 409: failedRelease },
    },
    async handler({ app, user, body }, reply) {
      const draft = draftRollback(user.username, body.version ?? undefined);
      const { release } = await makeRelease(controller, app, draft);
      requireSuccess(release);
      return reply.code(201).send({ version: release.version });
    },
  });
}
