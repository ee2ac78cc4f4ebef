import { domainToASCII } from "node:url";
import { shorten } from "@failform/error-envelope/text";
import { z } from "zod";
import type { Destination, Message } from "./destination.js";
import { inert } from "./inert.js";
import { listOf, type OneOrMore, oneOrMore } from "./settings.js";
import { connectionOf, SMTP_TIMEOUT_MS, type SmtpSettings, sendMail } from "./smtp.js";

/** Mailboxes, and the server that takes mail for them. */
export interface EmailSettings extends SmtpSettings {
  /** `inbox@example.com`, or `Failform <inbox@example.com>`. */
  from: string;
  to: OneOrMore<string>;
}

const SUBJECT_LENGTH = 200;
const MAILBOX = /[^\s@<>(),;:"]+@[^\s@<>(),;:"]+/.source;
const NAME = /(?:"[^"\p{Cc}]*" *|[^@<>,;:"\p{Cc}]*)/u.source;
const ADDRESS = new RegExp(`^(?:${MAILBOX}|${NAME}<${MAILBOX}>)$`, "u");

const address = z
  .string()
  .regex(ADDRESS, "must be one address, such as ops@example.com or Ops <ops@example.com>");

export const emailSettings: z.ZodType<EmailSettings> = z
  .strictObject({
    url: z.string().refine(isServerUrl, {
      error: "must be smtp://HOST:PORT or smtps://HOST:PORT; a password in it must be percent-encoded",
      abort: true,
    }),
    user: z.string().optional(),
    password: z.string().optional(),
    starttls: z.boolean().optional(),
    from: address,
    to: oneOrMore(address),
  })
  .superRefine((settings, context) => {
    const { auth, requireTLS } = connectionOf(settings);
    if (auth && !(auth.user && auth.pass))
      context.addIssue({ code: "custom", message: "needs both a user and a password, or neither" });
    if (requireTLS && settings.starttls === false)
      context.addIssue({
        code: "custom",
        path: ["starttls"],
        message: "would send the password in the clear",
      });
  });

export function email(settings: EmailSettings, warn: (message: string) => void): Destination {
  const connection = connectionOf(settings);
  const { from, to } = settings;
  const label = `e-mail through ${new URL(settings.url).host}`;
  const domain = domainToASCII(from.replace(/^.*@|>$/g, "")) || "failform.invalid";
  // Not a miss: to try again would send it again to all the others.
  const onRefused = (recipients: string[]): void =>
    warn(`${label} was refused for ${recipients.join(", ")}, and reached the others`);
  return {
    label,
    timeoutMs: SMTP_TIMEOUT_MS,
    takesLongDigests: true,
    send(message) {
      const mail = {
        from,
        to: [...listOf(to)],
        messageId: `<${message.id}@${domain}>`,
        date: new Date(message.time),
        // So that nobody's out-of-office answers it.
        headers: { "Auto-Submitted": "auto-generated" },
        // A reader decodes what follows `=?`, which could hide a link or a line break.
        subject: inert(shorten(message.title, SUBJECT_LENGTH)).replaceAll("=?", "= ?"),
        text: textOf(message),
      };
      return sendMail(connection, mail, onRefused);
    },
  };
}

function textOf({ title, facts, items, links }: Message): string {
  const paragraphs = [
    [inert(title)],
    facts.map(({ label, text }) => `${label}: ${inert(text)}`),
    links.map(({ label, url }) => `${label}: ${url}`),
    items.map(({ text, url }) => `- ${inert(text)}${url ? `\n  ${url}` : ""}`),
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? [`${lines.join("\n")}\n`] : [])).join("\n");
}

function isServerUrl(url: string): boolean {
  try {
    return /^smtps?:\/\/[^\s/?#]+\/?$/i.test(url) && connectionOf({ url }).host !== "";
  } catch {
    return false;
  }
}
