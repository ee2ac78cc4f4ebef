import { setImmediate } from "node:timers/promises";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import type { BulkAnswer, CauseInFull } from "../answers.js";
import { affectedBy } from "../query/affected.js";
import { readCause } from "../query/causes.js";
import { type Filter, filterSchema } from "../query/filter.js";
import { historyOf } from "../query/history.js";
import { progressOf } from "../query/recovery.js";
import { relatedTo } from "../query/related.js";
import { type Desk, decide, noSuchCause, takeTurn } from "../status/desk.js";
import { chunks } from "../store/tables.js";
import type { Access, Guard } from "./access.js";
import { type Asked, FINGERPRINT, STATUS_ACTIONS, WHOLE_ACTIONS } from "./actions.js";
import { refuse } from "./problem.js";
import { filterIn, jsonIn, valueIn } from "./requests.js";

type One = { Params: { fingerprint: string } };

const MAX_AT_ONCE = 1000;
const CAUSES_AT_A_TIME = 25;
const NAMELESS = "someone";

const name = z
  .string()
  .max(1000)
  .regex(/^[^\0]*$/);
// An empty value is kept, so that a script's unset variable does not come to mean every environment.
const scopeQuery = z.strictObject({
  environment: z.preprocess((value) => [...new Set([value].flat())], z.array(name).max(50)).optional(),
});
const bulkBody = z.looseObject({
  fingerprints: z.array(z.string().max(100).regex(FINGERPRINT)).min(1).max(MAX_AT_ONCE),
});

/** One cause, and what people do to causes. Each route of one cause answers with the cause as it then is. */
export function serveCauses(app: FastifyInstance, desk: Desk, access: Access, onRequest: Guard[]): void {
  const actorOf = (request: FastifyRequest): string => access.nameOf(request) ?? NAMELESS;
  const askedIn = ({ query, body }: FastifyRequest, isScoped: boolean): Asked => {
    const wanted = isScoped
      ? "this takes only ?environment=NAME, up to 50 times: a cause has a status for each environment, and for nothing else"
      : "this holds for every environment, and takes no query";
    const { environment } = valueIn(
      { ...Object(query) },
      isScoped ? scopeQuery : scopeQuery.extend({ environment: z.undefined().optional() }),
      wanted,
    );
    return { body: jsonIn(body), environments: environment, secrets: access.secrets };
  };
  const hooks = { onRequest, preHandler: whenFingerprint };

  app.get("/v1/me", { onRequest }, async (request) => ({ name: access.nameOf(request) ?? null }));

  app.get<One>("/v1/causes/:fingerprint", hooks, async ({ params: { fingerprint }, query }, reply) => {
    const cause = await inFull(desk, fingerprint, filterIn(query, filterSchema));
    return cause ?? refuse(reply, 404, noSuchCause(fingerprint).detail);
  });

  for (const [action, decisionOf] of Object.entries({ ...STATUS_ACTIONS, ...WHOLE_ACTIONS })) {
    app.post<One>(`/v1/causes/:fingerprint/${action}`, hooks, async (request, reply) => {
      const { fingerprint } = request.params;
      const asked = askedIn(request, action in STATUS_ACTIONS);
      const decision = decisionOf(asked);
      const objection = await takeTurn(desk, actorOf(request), (turn) => decide(turn, fingerprint, decision));
      if (objection) return refuse(reply, objection.status, objection.detail);
      // A cause with no report left ends when it is unmerged.
      return (await inFull(desk, fingerprint, { environment: asked.environments })) ?? reply.code(204).send();
    });
  }

  for (const [action, decisionOf] of Object.entries(STATUS_ACTIONS)) {
    app.post(`/v1/causes/${action}`, { onRequest }, async (request): Promise<BulkAnswer> => {
      const asked = askedIn(request, true);
      const wanted = `the body must be JSON that names 1 to ${MAX_AT_ONCE} causes: {"fingerprints": ["FINGERPRINT"]}`;
      const { fingerprints, ...body } = valueIn(asked.body, bulkBody, wanted);
      const decision = decisionOf({ ...asked, body });
      const answer: BulkAnswer = { done: [], missing: [] };
      // In small transactions, so that senders get their turn.
      for (const chunk of chunks([...new Set(fingerprints)], CAUSES_AT_A_TIME)) {
        await takeTurn(desk, actorOf(request), async (turn) => {
          for (const one of chunk) answer[(await decide(turn, one, decision)) ? "missing" : "done"].push(one);
        });
        await setImmediate();
      }
      return answer;
    });
  }
}

async function whenFingerprint(
  { params }: FastifyRequest<One>,
  reply: FastifyReply,
): Promise<FastifyReply | undefined> {
  return FINGERPRINT.test(params.fingerprint) ? undefined : refuse(reply, 404, "that is not a fingerprint");
}

async function inFull(desk: Desk, fingerprint: string, filter: Filter): Promise<CauseInFull | undefined> {
  const cause = await readCause(desk, fingerprint, filter);
  if (!cause) return undefined;
  const members = [cause, ...cause.merged].map((member) => member.fingerprint);
  return {
    ...cause,
    related: await relatedTo(desk, members),
    recovery: await progressOf(desk, cause.fingerprint, filter.environment),
    affected: await affectedBy(desk, { ...filter, fingerprint: members }),
    ...(await historyOf(desk, members)),
  };
}
