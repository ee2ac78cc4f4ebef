import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { refuse } from "../../failures/refusal.js";
import type { App } from "../../model/records.js";
import { scalar } from "../../model/sections.js";
import type { Controller } from "../../rollout/controller.js";
import { mergeMap } from "../../rollout/merge.js";
import { reroute } from "../../rollout/routing.js";
import { changingApp, updateApp } from "../../store/apps.js";
import { APP, type Api } from "../api.js";
import { stamped, stampView, textMap } from "../views.js";

const UNSUPPORTED = "This setting is not supported.";

const settingsPatch = z.strictObject({
  routable: z.boolean().nullish(),
  label: z.record(z.string().min(1).max(253), scalar.nullable()).nullish(),
  maintenance: z.literal(false, UNSUPPORTED).nullish(),
  whitelist: z.array(z.unknown()).max(0, UNSUPPORTED).nullish(),
  autoscale: z.strictObject({}, UNSUPPORTED).nullish(),
});

const settingsSchema = stamped.extend({
  routable: z.boolean(),
  label: textMap,
  maintenance: z.boolean(),
  whitelist: z.array(z.string()),
  autoscale: textMap,
});

export function settingsRoutes(api: Api, controller: Controller): void {
  const { store } = controller;

  api.get(`${APP}/settings`, {
    schema: { summary: "Get the settings", "x-access": "collaborator", response: { 200: settingsSchema } },
    handler: async ({ app }) => view(app),
  });

  api.post(`${APP}/settings`, {
    schema: {
      summary: "Change labels, or whether the app gets traffic",
      "x-access": "collaborator",
      body: settingsPatch,
      response: { 201: settingsSchema },
    },
    async handler({ app, user, body }, reply) {
      const { before, settings } = await changingApp(store, app, async ({ db }, { settings: before }) => {
        const label = mergeMap("label", before.label, body.label ?? {});
        const settings = { routable: body.routable ?? before.routable, label };
        if (isDeepStrictEqual(settings, before)) throw refuse(409, `${user.username} changed nothing`);
        await updateApp(db, app.id, { settings });
        return { before, settings };
      });
      if (settings.routable !== before.routable)
        await reroute(controller, app, () => updateApp(store.db, app.id, { settings: before }));
      return reply.code(201).send(view({ ...app, settings }));
    },
  });
}

function view(app: App): z.infer<typeof settingsSchema> {
  return {
    ...stampView({ ...app, app: app.id }),
    ...app.settings,
    maintenance: false,
    whitelist: [],
    autoscale: {},
  };
}
