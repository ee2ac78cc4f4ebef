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
  /** The name of the first route with the very same destination. */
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
      const key = twin?.key ?? route.name;
      const destination = this.destinations.get(key) ?? openDestination(route, options.onWarning);
      this.destinations.set(key, destination);
      const events = listOf(route.events ?? CALL_EVENTS);
      this.entries.push({
        route,
        key,
        events: destination.keepsIncidents ? [...events, "resolved"] : events,
      });
    }
  }

  /** The keys of the destinations that are to hear of such a failure, each once. */
  keysFor(traits: Traits): string[] {
    const matching = this.entries.filter(({ route }) => matches(route.match ?? {}, traits));
    const isTaken = matching.some(({ route }) => !route.otherwise && route.name !== WEBHOOK_KEY);
    const called = matching.filter(({ route }) => !(route.otherwise && isTaken));
    return [...new Set(called.map(({ key }) => key))];
  }

  /** Whether this destination takes calls of that kind, by any of its routes. */
  wants(key: string, event: CallEvent): boolean {
    return this.entries.some((entry) => entry.key === key && entry.events.includes(event));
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
