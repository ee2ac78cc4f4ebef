import type { Session } from "@failform/cli-kit";
import type { Cause, CauseInFull, Page } from "@failform/inbox";
import { readBody } from "@failform/runtime/http/read-body";
import { send } from "@failform/runtime/http/send";
import { parseJson } from "@failform/runtime/json";
import { type Exchange, refusalOf, unreachable } from "../../failures/from-inbox.js";
import { isCauseInFull, isCausePage } from "./answers.js";
import { addressOf, type InboxFlags, type ReadToken, readTokenIn } from "./settings.js";

const TIMEOUT_MS = 10_000;
const MAX_ANSWER_BYTES = 64 * 2 ** 20;

/** The inbox's routes for causes. It follows no redirect, which could hand the token to another host. */
export class InboxClient {
  private readonly root: URL;
  private readonly timeoutMs: number;
  private readonly credential: ReadToken | undefined;

  constructor(flags: InboxFlags) {
    this.root = addressOf(flags);
    this.timeoutMs = flags.timeout || TIMEOUT_MS;
    this.credential = readTokenIn(process.env);
  }

  list(query: URLSearchParams): Promise<Page<Cause>> {
    return this.ask(`v1/causes${suffixOf(query)}`, isCausePage);
  }

  cause(fingerprint: string, query = new URLSearchParams()): Promise<CauseInFull> {
    return this.ask(`v1/causes/${fingerprint}${suffixOf(query)}`, isCauseInFull);
  }

  /** Without `environments`, it holds for all. */
  change(
    fingerprint: string,
    route: string,
    body: object,
    environments: string[] = [],
  ): Promise<CauseInFull> {
    const query = new URLSearchParams(environments.map((name): [string, string] => ["environment", name]));
    return this.ask(
      `v1/causes/${fingerprint}/${route}${suffixOf(query)}`,
      isCauseInFull,
      JSON.stringify(body),
    );
  }

  pageOf(fingerprint: string): string {
    return `${this.root}?cause=${fingerprint}`;
  }

  /** Nobody should act under another's name without knowing. */
  warnIfBorrowed(session: Session): void {
    const name = this.credential?.borrowedFrom;
    if (name) session.log(`failform: acting as ${name}, the first in FAILFORM_INBOX_READ_TOKEN`);
  }

  private async ask<Answer>(
    path: string,
    isAnswer: (value: unknown) => value is Answer,
    body?: string,
  ): Promise<Answer> {
    const { root, timeoutMs, credential } = this;
    const method = body === undefined ? "GET" : "POST";
    const exchange: Exchange = {
      inbox: root.href.slice(0, -1),
      method,
      timeoutMs,
      secrets: credential?.secrets ?? [],
    };
    const headers = {
      accept: "application/json",
      ...(body !== undefined && { "content-type": "application/json" }),
      ...(credential && { authorization: `Bearer ${credential.token}` }),
    };
    const { status, value } = await send({ url: new URL(path, root), method, headers, body, timeoutMs })
      .then(async (response) => ({
        status: response.statusCode ?? 0,
        value: parseJson((await readBody(response, MAX_ANSWER_BYTES)).toString()),
      }))
      .catch((cause: unknown) => {
        throw unreachable(exchange, cause);
      });
    if (status === 200 && isAnswer(value)) return value;
    throw refusalOf(exchange, status, value, path.startsWith("v1/causes/"));
  }
}

function suffixOf(query: URLSearchParams): string {
  return query.size > 0 ? `?${query}` : "";
}
