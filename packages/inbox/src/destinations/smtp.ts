import { once } from "node:events";
import { Socket } from "node:net";
import { toEnvelope } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import { isLoopback } from "@failform/runtime/loopback";
import { after } from "@failform/runtime/timers";
import { withResolvers } from "@failform/runtime/with-resolvers";
import type { SendMailOptions } from "nodemailer";
import type { Miss } from "./destination.js";

/** How to reach a mail server. */
export interface SmtpSettings {
  /** `smtp://HOST:PORT`, by default 587, or `smtps://HOST:PORT`, by default 465. */
  url: string;
  /** With `password`. Both may be in the URL instead, percent-encoded. */
  user?: string;
  password?: string;
  /** `true` insists on STARTTLS, and `false` never uses it. By default it is used if the server offers it. */
  starttls?: boolean;
}

/** In nodemailer's terms. */
interface Connection {
  host: string;
  port: number;
  secure: boolean;
  requireTLS: boolean;
  ignoreTLS: boolean;
  auth?: { user: string; pass: string };
}

export const SMTP_TIMEOUT_MS = 30_000;

/** Throws if the URL, or a user or password in it, cannot be read. */
export function connectionOf(settings: SmtpSettings): Connection {
  const url = new URL(settings.url);
  const secure = url.protocol === "smtps:";
  const user = settings.user ?? decodeURIComponent(url.username);
  const pass = settings.password ?? decodeURIComponent(url.password);
  // Or whoever is in between could hide the offer of STARTTLS, and read the password.
  const requireTLS = !secure && (settings.starttls === true || (pass !== "" && !isLoopback(url.hostname)));
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || (secure ? 465 : 587)),
    secure,
    requireTLS,
    ignoreTLS: !requireTLS && settings.starttls === false,
    auth: user || pass ? { user, pass } : undefined,
  };
}

/** Sends one mail, on a connection of its own. It has arrived if the server took it for any recipient. */
export async function sendMail(
  connection: Connection,
  mail: SendMailOptions,
  onRefused: (recipients: string[]) => void,
): Promise<Miss | undefined> {
  // nodemailer times only each step, so a server that trickles would hold it for ever. Our own socket can be cut.
  const socket = new Socket().on("error", () => {});
  const late = withResolvers<Miss>();
  const cancel = after(SMTP_TIMEOUT_MS, () => late.resolve({ reason: "it did not answer in time" }));
  async function deliver(): Promise<undefined> {
    const { createTransport } = await import("nodemailer");
    await once(socket.connect(connection.port, connection.host), "connect");
    const { rejected } = await createTransport({ ...connection, connection: socket }).sendMail(mail);
    if (rejected.length > 0) onRefused(rejected);
  }
  try {
    return await Promise.race([deliver(), late.promise]);
  } catch (error) {
    return missOf(error, connection.auth?.pass);
  } finally {
    cancel();
    socket.destroy();
  }
}

function missOf(error: unknown, password?: string): Miss {
  const { message, code, errors } = toEnvelope(error, { secrets: password ? [password] : [] });
  // A host with several addresses fails once for each, and says nothing itself.
  const reason = shorten((errors?.[0]?.message ?? message).replace(/\s+/g, " ").trim(), 300);
  return { reason, isRefusal: code === "EMESSAGE" && Reflect.get(Object(error), "responseCode") >= 500 };
}
