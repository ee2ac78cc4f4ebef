import { z } from "zod";
import { CALL_EVENTS, type CallEvent } from "../destinations/destination.js";
import { type OneOrMore, oneOrMore } from "../destinations/settings.js";
import { type DestinationFields, KINDS, kindsIn } from "../destinations/table.js";
import { isLike, type RouteMatch } from "./match.js";
import { isName } from "./name.js";

/** Which failures are told to one destination: `webhook`, `slack`, `teams`, `pagerduty` or `email`. */
export interface Route extends DestinationFields {
  /** Unique. The calls that wait are stored under it. */
  name: string;
  /** Without it, every failure matches. */
  match?: RouteMatch;
  /** It is called only if no route without `otherwise` matches. */
  otherwise?: boolean;
  /** By default all. */
  events?: OneOrMore<CallEvent>;
}

const FAULTS = ["user", "infrastructure", "internal", ""];

// `production, staging` without brackets is one text, which would silently match nothing.
const pattern = z
  .string()
  .refine((text) => !text.includes(", "), "must be one value, or a list such as [a, b]");
const fault = z
  .string()
  .refine(
    (text) => FAULTS.some((known) => isLike(known, text)),
    'must be user, infrastructure, internal, or "" for a failure that does not say',
  );
const event = z.string().pipe(z.enum(CALL_EVENTS));

const routeSchema = z
  .strictObject({
    name: z
      .string()
      .refine(isName, "must be 1 to 100 printable characters")
      .refine((name) => !name.startsWith("-"), "must not start with a dash"),
    match: z
      .strictObject({
        environment: oneOrMore(pattern).optional(),
        source: oneOrMore(pattern).optional(),
        fault: oneOrMore(fault).optional(),
        name: oneOrMore(pattern).optional(),
      })
      .optional(),
    otherwise: z.boolean().optional(),
    events: oneOrMore(event).optional(),
    ...Object.fromEntries(Object.entries(KINDS).map(([name, { settings }]) => [name, settings.optional()])),
  })
  .superRefine((route, context) => {
    const [first, second] = kindsIn(route);
    if (!first) {
      const message = `needs a destination: one of ${Object.keys(KINDS).join(", ")}`;
      context.addIssue({ code: "custom", message });
    } else if (second) {
      const message = `a route has one destination, and this one also has ${first.name}; give each a route`;
      context.addIssue({ code: "custom", path: [second.name], message });
    }
  });

/** A list of routes for the option `routes`, as read from a user's file. No message of it repeats a value. */
export const routesSchema: z.ZodType<Route[]> = z.array(routeSchema).superRefine((routes, context) => {
  const names = new Set<string>();
  for (const [index, { name }] of routes.entries()) {
    if (names.has(name))
      context.addIssue({ code: "custom", path: [index, "name"], message: "an earlier route has this name" });
    names.add(name);
  }
});
