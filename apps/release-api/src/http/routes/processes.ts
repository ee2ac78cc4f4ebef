import { z } from "zod";
import { notFound } from "../../failures/refusal.js";
import { requireSuccess } from "../../failures/to-deis.js";
import { processType } from "../../model/sections.js";
import { scale } from "../../rollout/change.js";
import type { Controller } from "../../rollout/controller.js";
import { listPods, readLogs, restartPods, runOnce } from "../../rollout/processes.js";
import { APP, type Api } from "../api.js";
import { filled, numeric } from "../input.js";
import { empty, failedRelease, podSchema, podView } from "../views.js";

const NOT_A_COUNT = "Give a whole number from 0 to 10000.";
const count = numeric(NOT_A_COUNT).pipe(z.int(NOT_A_COUNT).min(0).max(10_000));
const counts = z
  .record(processType, count)
  .refine((given) => Object.keys(given).length > 0, 'Name a process type, as in {"web": 2}.');

const byApp = z.object({ id: z.string() });
const byType = byApp.extend({ type: z.string() });
const SELECTIONS: Record<string, z.ZodType<{ id: string; type?: string; name?: string }>> = {
  "": byApp,
  "/:type": byType,
  "/:type/:name": byType.extend({ name: z.string() }),
};

export function processRoutes(api: Api, controller: Controller): void {
  api.post(`${APP}/scale`, {
    schema: {
      summary: "Set how many processes of each type run, and wait for them",
      "x-access": "deployer",
      body: counts,
      response: { 204: empty, 409: failedRelease, 503: failedRelease },
    },
    async handler({ app, user, body }, reply) {
      requireSuccess(await scale(controller, app, user.username, body));
      return reply.code(204).send();
    },
  });

  for (const [path, params] of Object.entries(SELECTIONS)) {
    api.get(`${APP}/pods${path}`, {
      schema: {
        summary: "List the current release's pods",
        "x-access": "collaborator",
        params,
        response: { 200: z.object({ count: z.int(), results: z.array(podSchema) }) },
      },
      async handler({ app, params: selection }) {
        const pods = await listPods(controller, app, selection);
        if (selection.name && pods.length === 0) throw notFound(`${app.id} has no pod ${selection.name}.`);
        return { count: pods.length, results: pods.map(podView) };
      },
    });

    api.post(`${APP}/pods${path}/restart`, {
      schema: {
        summary: "Replace pods, and wait for the new ones",
        "x-access": "deployer",
        params,
        response: { 200: z.array(podSchema) },
      },
      handler: async (request) => (await restartPods(controller, request.app, request.params)).map(podView),
    });
  }

  api.post(`${APP}/run`, {
    schema: {
      summary: "Run a command once, with the current build and config",
      "x-access": "deployer",
      body: z.object({ command: filled }),
      response: { 200: z.object({ exit_code: z.int(), output: z.string() }) },
    },
    async handler({ app, body }) {
      const { exitCode, output } = await runOnce(controller, app, body.command);
      return { exit_code: exitCode, output };
    },
  });

  api.get(`${APP}/logs`, {
    schema: {
      summary: "The last lines that the app printed, as plain text; 204 if there are none",
      "x-access": "collaborator",
      querystring: z.object({ log_lines: z.coerce.number().int().min(1).default(100) }),
    },
    async handler({ app, query }, reply) {
      const text = await readLogs(controller, app, Math.min(query.log_lines, 10_000));
      if (text === "") return reply.code(204).send();
      return reply.header("x-content-type-options", "nosniff").send(text);
    },
  });
}
