import { useEffect, useState } from "preact/hooks";

type Connection = "live" | "offline" | "unauthorized";

export interface Live<Data> {
  data?: Data;
  /** Why `data` is missing or old. */
  problem?: string;
  /** When `data` was fetched. */
  at?: number;
  /** What `data` is the answer to. */
  path?: string;
  /** Whether that is an earlier path than the one asked for. */
  isSuperseded?: boolean;
}

export const HEALTH = "healthz";

const TOKEN_KEY = "failform-read-token";
const POLL_MS = 2000;
const HIDDEN_POLL_MS = 30_000;
const TIMEOUT_MS = 30_000;

const refreshers = new Set<() => void>();
let onConnection: ((connection: Connection) => void) | undefined;

/**
 * Fetches `path` now and again, until it changes. Polling works with a bearer token, through any proxy
 * and across replicas. The last data stays while the inbox is away, or while a new path loads.
 */
export function useLive<Data>(path: string, everyMs = POLL_MS): Live<Data> {
  const [live, setLive] = useState<Live<Data>>({});
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let latest = 0;
    const left = new AbortController();
    async function load(): Promise<void> {
      clearTimeout(timer);
      const turn = ++latest;
      const started = Date.now();
      const { data, problem, isGone } = await call<Data>(path, "GET", left.signal);
      if (turn !== latest) return;
      setLive((old) =>
        problem && !isGone && old.path === path
          ? { ...old, problem }
          : { data, problem, path, at: Date.now() },
      );
      // A slow search is repeated less often, so that watching an outage adds little to it.
      timer = setTimeout(
        load,
        Math.max(document.hidden ? HIDDEN_POLL_MS : everyMs, problem ? 0 : (Date.now() - started) * 5),
      );
    }
    refreshers.add(load);
    void load();
    return () => {
      latest++;
      left.abort();
      clearTimeout(timer);
      refreshers.delete(load);
    };
  }, [path, everyMs]);
  return { ...live, isSuperseded: live.path !== path };
}

export function useConnection(): Connection {
  const [connection, setConnection] = useState<Connection>("live");
  onConnection = setConnection;
  return connection;
}

/** Resolves to what went wrong, if anything did. */
export async function change(path: string): Promise<string | undefined> {
  const { problem } = await call(path, "POST");
  refreshAll();
  return problem;
}

/** The token lasts as long as the tab, and never enters a URL. */
export async function signIn(token: string): Promise<string | undefined> {
  if (!/^[!-~]+$/.test(token)) return "a token is ASCII, without spaces";
  sessionStorage.setItem(TOKEN_KEY, token);
  return (await call("v1/filters")).problem;
}

export function hasToken(): boolean {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

async function call<Data>(
  path: string,
  method = "GET",
  left = new AbortController().signal,
): Promise<{ data?: Data; problem?: string; isGone?: boolean }> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  try {
    const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
    const signal = AbortSignal.any([left, AbortSignal.timeout(TIMEOUT_MS)]);
    const response = await fetch(path, { method, headers, signal });
    const { ok, status } = response;
    const isLocked = status === 401 || (status === 403 && token !== null);
    // The health check needs no token, and fails on a full disk while the page still works.
    if (path !== HEALTH) onConnection?.(isLocked ? "unauthorized" : status >= 500 ? "offline" : "live");
    if (ok) return { data: await response.json() };
    const body: { detail?: string } = await response.json().catch(() => ({}));
    return { problem: body.detail ?? `the inbox answered ${status}`, isGone: status === 404 };
  } catch {
    if (!left.aborted) onConnection?.("offline");
    return { problem: "the inbox cannot be reached" };
  }
}

function refreshAll(): void {
  for (const refresh of refreshers) refresh();
}

document.addEventListener("visibilitychange", () => document.hidden || refreshAll());
