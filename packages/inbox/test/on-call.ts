import { eventually, startReceiver } from "@failform/test-support/receiver";
import { expect, onTestFinished, vi } from "vitest";
import { startInbox } from "./start.js";

/** An inbox with a webhook. */
export async function startOnCall(database, options = {}) {
  const hook = await startReceiver();
  const started = await startInbox({ database, webhook: hook.url, ...options });
  const post = (path, body, headers) =>
    started.call(`/v1/causes/${path}`, { method: "POST", body: JSON.stringify(body), headers });
  const allTold = () =>
    eventually(async () =>
      expect(await (await fetch(`${started.url}/metrics`)).text()).toContain("pending_webhooks 0\n"),
    );
  let seen = 0;
  /** The calls since it was last asked, once none waits. */
  async function calls() {
    await allTold();
    const fresh = hook.taken().slice(seen);
    seen += fresh.length;
    return fresh;
  }
  return {
    ...started,
    database,
    hook,
    post,
    allTold,
    calls,
    /** The same, as `EVENT ENVIRONMENT`. */
    events: async () => (await calls()).map(({ event, environment }) => `${event.slice(6)} ${environment}`),
    cause: (fingerprint, query = "") => started.call(`/v1/causes/${fingerprint}?${query}`),
    /** Sends these, and gives the fingerprint of the cause that was seen last. */
    async open(...items) {
      expect(await started.send(items)).toMatchObject({ http: 200, rejected: [] });
      return (await started.causes())[0].fingerprint;
    },
  };
}

/** Moves the clock on, where it then stands still. */
export function pass(minutes) {
  vi.setSystemTime(Date.now() + minutes * 60_000);
  onTestFinished(() => vi.useRealTimers());
}

export const production = { environment: "production" };
export const staging = { environment: "staging" };

/** A name of letters alone, as causes that differ in a number are one. */
export function nth(number) {
  return `cause ${[...String(number)].map((digit) => "ghijklmnop"[digit]).join("")}`;
}
