import { InputError, type Session } from "@failform/cli-kit";
import { type Address, serveUntilStopped } from "@failform/cli-kit/server";
import { inbox } from "@failform/inbox";
import { isLoopback } from "@failform/runtime/loopback";
import { withResolvers } from "@failform/runtime/with-resolvers";
import Fastify from "fastify";
import { failures } from "../failures/table.js";
import { type CallFlags, callOptions, rethrowAsInput } from "./options.js";

interface Flags extends Address, CallFlags {
  database?: string;
  retention?: number;
  quietAfter?: number;
  resolveAfter?: number;
  allowOrigin?: string;
}

const REQUEST_TIMEOUT_MS = 60_000;

export async function serveInbox(flags: Flags, session: Session): Promise<void> {
  const { host, port, database, retention, quietAfter, resolveAfter, allowOrigin } = flags;
  const send = listIn(process.env.FAILFORM_INBOX_SEND_TOKEN);
  const read = listIn(process.env.FAILFORM_INBOX_READ_TOKEN).map(withName);
  const browser = listIn(process.env.FAILFORM_INBOX_BROWSER_TOKEN);
  const origins = listIn(allowOrigin);
  const hasTokens = send.length + read.length + browser.length > 0;
  if ((hasTokens || !isLoopback(host)) && (send.length === 0 || read.length === 0)) {
    const why = hasTokens
      ? "the inbox needs both kinds of token"
      : `the inbox needs tokens to listen on ${host}`;
    const hint =
      "set FAILFORM_INBOX_SEND_TOKEN and FAILFORM_INBOX_READ_TOKEN, each to the output of `openssl rand -hex 24`";
    throw InputError.from(failures.envelope("InvalidInboxSetting", why, { hint }));
  }

  const calls = await callOptions(flags);

  // Opening a database may take longer than Fastify allows a plugin, and has deadlines of its own.
  const app = Fastify({ pluginTimeout: 0, requestTimeout: REQUEST_TIMEOUT_MS });
  // Or a body that is sent to a wrong path would be kept, outside the plugin's limit on uploads.
  app.removeAllContentTypeParsers();
  // Not in the plugin, as an app that registers it has its own.
  app.setNotFoundHandler((_request, reply) =>
    reply.code(404).type("application/problem+json").send({
      title: "Not Found",
      status: 404,
      detail: "there is no such route; reports are posted to /v1/reports",
    }),
  );
  const opening = withResolvers<void>();
  try {
    await app.register(inbox, {
      database: database || undefined,
      tokens: hasTokens ? { send, read, browser } : undefined,
      retentionMs: retention,
      ...calls,
      quietMs: quietAfter,
      resolveAfterMs: resolveAfter,
      origins,
      onOpen: opening.resolve,
      onWarning: (message) => session.log(`failform: ${message}`),
    });
  } catch (error) {
    rethrowAsInput(error);
  }
  await serveUntilStopped(app, { host, port, guardsItself: origins.length > 0 }, session, opening.promise);
  await session.finish({ error: null });
}

/** `NAME: TOKEN`. A token may hold a colon, but no space. */
function withName(item: string): string | { name: string; token: string } {
  const [, name, token] = /^(.*):\s+(\S+)$/s.exec(item) ?? [];
  if (name !== undefined && token !== undefined) return { name: name.trim(), token };
  // What `ops: $UNSET` leaves. As a token, it could be guessed.
  if (item.endsWith(":"))
    throw InputError.from(failures.envelope("InvalidInboxSetting", "a read token has a name and no token"));
  return item;
}

function listIn(text = ""): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}
