import { randomUUID } from "node:crypto";
import type { Message } from "./destinations/destination.js";
import { checkOptions, type InboxOptions } from "./options.js";
import type { Route } from "./routes/route.js";
import { openDestination, routesOf } from "./routes/routing.js";

/** What became of the test call to one route. */
export interface RouteTest {
  /** Its name, or `--webhook`. */
  route: string;
  /** Such as `Slack at hooks.slack.com`. */
  destination: string;
  /** Null if the call arrived. */
  problem: string | null;
}

/**
 * Sends a call that is marked as a test to each route and to the webhook, all at once, and resolves any incident
 * that it opens. It opens no database, tries once, and rejects only for a bad setting.
 */
export async function testRoutes(
  options: Pick<InboxOptions, "routes" | "webhook" | "publicUrl">,
): Promise<RouteTest[]> {
  checkOptions(options);
  return Promise.all(routesOf(options).map((route) => testRoute(route, options.publicUrl)));
}

async function testRoute(route: Route, publicUrl: string | undefined): Promise<RouteTest> {
  const problems: string[] = [];
  const destination = openDestination(route, (warning) => problems.push(warning));
  const message = testMessage(route.name, publicUrl);
  const miss = await destination.send(message);
  if (miss) problems.push(miss.reason);
  // Also after a miss, as a call that got no answer may have arrived.
  if (destination.keepsIncidents && !miss?.isRefusal) {
    const ending = await destination.send({ ...message, id: randomUUID(), event: "resolved" });
    if (ending && !miss) problems.push(`its test incident is still open: ${ending.reason}`);
  }
  return { route: route.name, destination: destination.label, problem: problems[0] ?? null };
}

function testMessage(route: string, publicUrl: string | undefined): Message {
  const id = randomUUID();
  const time = new Date().toISOString();
  const title = "Test call from the Failform inbox: nothing has failed";
  const url = publicUrl === undefined ? null : new URL(publicUrl).href;
  return {
    id,
    event: "test",
    time,
    title,
    facts: [{ label: "Route", text: route }],
    links: url ? [{ label: "Open the inbox", url }] : [],
    items: [],
    about: { source: "failform", environment: null, name: "Test" },
    incident: `failform-test-${id}`,
    payload: { event: "test", id, time, text: title, route, url },
  };
}
