import { z } from "zod";
import { refuse } from "../../failures/refusal.js";
import { requireSuccess } from "../../failures/to-deis.js";
import type { Config } from "../../model/records.js";
import { configPatch, TEXT_SECTIONS } from "../../model/sections.js";
import { makeRelease } from "../../rollout/change.js";
import type { Controller } from "../../rollout/controller.js";
import { draftConfig } from "../../rollout/draft.js";
import { mergeMap } from "../../rollout/merge.js";
import { currentOf } from "../../store/releases.js";
import { APP, type Api } from "../api.js";
import { failedRelease, stamped, stampView, textMap } from "../views.js";

const configSchema = stamped.extend({
  ...Object.fromEntries(TEXT_SECTIONS.map((name) => [name, textMap])),
  healthcheck: z.record(z.string(), z.record(z.string(), z.unknown())),
  unenforced: z.array(z.string()).describe("The sections that are set, but that this scheduler ignores."),
});

export function configRoutes(api: Api, controller: Controller): void {
  const { store, scheduler, schedulerName, telemetry } = controller;
  const view = (config: Config): z.infer<typeof configSchema> => ({
    ...stampView(config),
    ...config.sections,
    unenforced: scheduler.unenforced(config.sections),
  });

  api.get(`${APP}/config`, {
    schema: {
      summary: "Get the current config",
      "x-access": "collaborator",
      response: { 200: configSchema },
    },
    handler: async ({ app }) => view((await currentOf(store, app.id)).config),
  });

  api.post(`${APP}/config`, {
    schema: {
      summary: "Change the config, and wait for the rollout",
      "x-access": "deployer",
      body: configPatch,
      response: { 201: configSchema, 400: failedRelease, 409: failedRelease },
    },
    async handler({ app, user, body }, reply) {
      // A cluster that cannot be asked fails the change, which must leave a release like any other failure.
      let obstacle: unknown;
      if (Object.values(body.tags ?? {}).some((value) => value !== null)) {
        const tags = mergeMap("tags", (await currentOf(store, app.id)).config.sections.tags, body.tags);
        const labels = Object.entries(tags).map((tag) => tag.join("="));
        const canPlace = await scheduler.canPlace(tags).catch((error: unknown) => {
          obstacle = error;
        });
        if (canPlace === false)
          throw refuse(400, `No nodes matched the provided labels: ${labels.join(", ")}`);
      }
      const draft = draftConfig(user.username, body);
      const { release, config } = await makeRelease(controller, app, draft, obstacle);
      requireSuccess(release);
      const answer = view(config);
      const warning = `the ${schedulerName} scheduler does not enforce ${answer.unenforced.join(", ")}`;
      if (answer.unenforced.length > 0) telemetry.log(`${app.id} v${release.version}: ${warning}`);
      return reply.code(201).send(answer);
    },
  });
}
