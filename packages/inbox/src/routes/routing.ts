import type { CallEvent, Destination } from "../destinations/destination.js";
import { webhook } from "../destinations/webhook.js";

/** What a route can tell failures apart by. An absent value is "". */
export interface Traits {
  environment: string;
  source: string;
  fault: string;
  /** Of each level, from the outermost to the root cause. */
  names: string[];
}

/** The key of `--webhook`, which stored calls hold. */
export const WEBHOOK_KEY = "--webhook";

/** Who is called for what. */
export class Routing {
  /** By a key that is stored with the calls that wait, and so stays the same across restarts. */
  readonly destinations = new Map<string, Destination>();

  constructor(options: { webhook?: string }) {
    if (options.webhook !== undefined) this.destinations.set(WEBHOOK_KEY, webhook({ url: options.webhook }));
  }

  /** The keys of the destinations that are to hear of such a failure, each once. */
  keysFor(_traits: Traits): string[] {
    return [...this.destinations.keys()];
  }

  /** Whether this destination takes calls of that kind. */
  wants(key: string, _event: CallEvent): boolean {
    return this.destinations.has(key);
  }
}
