import { isDeepStrictEqual } from "node:util";
import { CALL_EVENTS, type CallEvent, type Destination } from "../destinations/destination.js";
import { listOf } from "../destinations/settings.js";
import { kindsIn, type Warn } from "../destinations/table.js";
import { matches, type Traits } from "./match.js";
import type { Route } from "./route.js";

export type { Traits };

/** The key of `--webhook`, which stored calls hold. No route can have it as its name. */
export const WEBHOOK_KEY = "--webhook";

export interface RoutingOptions {
  webhook?: string;
  routes?: readonly Route[];
  onWarning?: Warn;
}

interface Entry {
  route: Route;
  /** That of the first route with the very same destination. */
  key: string;
  events: readonly CallEvent[];
}

/** Who is called for what. */
export class Routing {
  /** By a key that is stored with the calls that wait, and so stays the same across restarts. */
  readonly destinations = new Map<string, Destination>();
  private readonly entries: Entry[] = [];

  constructor(options: RoutingOptions) {
    for (const route of routesOf(options)) {
      const twin = this.entries.find((entry) => isDeepStrictEqual(kindsIn(entry.route), kindsIn(route)));
      const destination =
        (twin && this.destinations.get(twin.key)) ?? openDestination(route, options.onWarning);
      const key = twin?.key ?? this.keyOf(route, destination);
      this.destinations.set(key, destination);
      const events = listOf(route.events ?? CALL_EVENTS);
      this.entries.push({
        route,
        key,
        events: destination.keepsIncidents ? [...events, "resolved"] : events,
      });
    }
  }

  /** By the key of each destination that is to hear of such a failure, the kinds of call that it takes for it. */
  takersOf(traits: Traits): Map<string, Set<CallEvent>> {
    const matching = this.entries.filter(({ route }) => matches(route.match ?? {}, traits));
    const isTaken = matching.some(({ route }) => !route.otherwise && route.name !== WEBHOOK_KEY);
    const takers = new Map<string, Set<CallEvent>>();
    for (const { key, events } of matching.filter(({ route }) => !(route.otherwise && isTaken)))
      takers.set(key, new Set([...(takers.get(key) ?? []), ...events]));
    return takers;
  }

  /** Open incidents must still be resolved after their route is renamed or moved. */
  private keyOf({ name }: Route, { account }: Destination): string {
    if (account === undefined) return name;
    return `${account}/${[...this.destinations.values()].filter((other) => other.account === account).length + 1}`;
  }
}

/** With `--webhook` as a route that matches everything. */
export function routesOf({ webhook, routes = [] }: RoutingOptions): readonly Route[] {
  return webhook === undefined ? routes : [{ name: WEBHOOK_KEY, webhook: { url: webhook } }, ...routes];
}

export function openDestination(route: Route, warn: Warn = () => {}): Destination {
  const [found] = kindsIn(route);
  if (!found) throw new TypeError("a route with no destination was not refused");
  return found.kind.open(found.settings, warn);
}
