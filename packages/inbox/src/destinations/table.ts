import type { z } from "zod";
import type { Destination } from "./destination.js";
import { email, emailSettings } from "./email.js";
import { pagerDuty, pagerDutySettings } from "./pagerduty.js";
import { slack, slackSettings } from "./slack.js";
import { teams, teamsSettings } from "./teams.js";
import { webhook, webhookSettings } from "./webhook.js";

/** Told of trouble with a call that did arrive. */
export type Warn = (message: string) => void;

interface Kind<Settings> {
  settings: z.ZodType<Settings>;
  open(settings: unknown, warn: Warn): Destination;
}

/** Each kind of destination, by its field in a route. */
export const KINDS = {
  webhook: kind(webhookSettings, webhook),
  slack: kind(slackSettings, slack),
  teams: kind(teamsSettings, teams),
  pagerduty: kind(pagerDutySettings, pagerDuty),
  email: kind(emailSettings, email),
};

type Kinds = typeof KINDS;

/** A route has exactly one of these fields. */
export type DestinationFields = { [Name in keyof Kinds]?: z.output<Kinds[Name]["settings"]> };

/** The kinds that a route has settings for. */
export function kindsIn(route: object): { name: string; kind: Kind<unknown>; settings: unknown }[] {
  return Object.entries(KINDS)
    .map(([name, kind]) => ({ name, kind, settings: Reflect.get(route, name) }))
    .filter(({ settings }) => settings !== undefined);
}

function kind<Settings>(
  settings: z.ZodType<Settings>,
  open: (settings: Settings, warn: Warn) => Destination,
): Kind<Settings> {
  return { settings, open: (given, warn) => open(settings.parse(given), warn) };
}
