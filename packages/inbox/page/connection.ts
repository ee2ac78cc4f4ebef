import { useState } from "preact/hooks";

/** `silent`: it takes requests, and answers none. */
export type Connection = "live" | "silent" | "offline" | "unauthorized" | "upgrading";

// Longer than the pause between two polls, so that an inbox that answers them is not asked.
const ASK_AFTER_MS = 2500;
const SILENT_AFTER_MS = 5000;
const CHECK_MS = 250;

let current: Connection = "live";
let heardAt = performance.now();
let onChange: ((connection: Connection) => void) | undefined;

export function useConnection(): Connection {
  const [connection, setConnection] = useState(current);
  onChange = setConnection;
  return connection;
}

/** Takes what a request's end says about the inbox. */
export function heard(connection: Connection): void {
  heardAt = performance.now();
  current = connection;
  onChange?.(connection);
}

/** A slow search and an inbox that hangs look alike, until it is asked something easy. */
export function watchForSilence(ask: (signal: AbortSignal) => Promise<unknown>): void {
  let isAsking = false;
  // A hidden page seldom polls, so it has not been waiting.
  document.addEventListener("visibilitychange", () => {
    heardAt = performance.now();
  });
  setInterval(async () => {
    if (document.hidden || current === "unauthorized") return;
    const quietMs = performance.now() - heardAt;
    if (quietMs >= SILENT_AFTER_MS && current === "live") {
      current = "silent";
      onChange?.(current);
    }
    if (quietMs < ASK_AFTER_MS || isAsking) return;
    isAsking = true;
    await ask(AbortSignal.timeout(SILENT_AFTER_MS));
    isAsking = false;
  }, CHECK_MS);
}
