import { useEffect, useState } from "preact/hooks";
import { type Connection, heard } from "./connection.js";

export interface Live<Data> {
  data?: Data;
  /** Why `data` is missing or old. */
  problem?: string;
  /** How much of an upgrade is done, from 0 to 1, if that is the problem. */
  progress?: number;
  /** Whether the problem is that there is no such thing. */
  isGone?: boolean;
  /** When `data` was fetched. */
  at?: number;
  /** What `data` is the answer to. */
  path?: string;
  /** Whether that is an earlier path than the one asked for. */
  isSuperseded?: boolean;
}

interface Problem {
  detail?: string;
  progress?: number;
}

export const HEALTH = "healthz";

const TOKEN_KEY = "failform-read-token";
const POLL_MS = 2000;
const HIDDEN_POLL_MS = 30_000;
const TIMEOUT_MS = 30_000;

const refreshers = new Set<() => Promise<void>>();

/**
 * Fetches `path` now and again, until it changes. Polling works with a bearer token, through any proxy
 * and across replicas. The last data stays while the inbox is away, or while a new path loads.
 * Without a path, it fetches nothing.
 */
export function useLive<Data>(path: string | undefined, everyMs = POLL_MS): Live<Data> {
  const [live, setLive] = useState<Live<Data>>({});
  useEffect(() => {
    if (path === undefined) return setLive({});
    let timer: ReturnType<typeof setTimeout> | undefined;
    let latest = 0;
    const left = new AbortController();
    const load = async (): Promise<void> => {
      clearTimeout(timer);
      const turn = ++latest;
      const started = Date.now();
      const { data, problem, progress, isGone } = await call<Data>(path, {}, left.signal);
      if (turn !== latest) return;
      setLive((old) =>
        problem && !isGone && old.path === path
          ? { ...old, problem, progress }
          : { data, problem, progress, isGone, path, at: Date.now() },
      );
      // A slow search is repeated less often, so that watching an outage adds little to it.
      timer = setTimeout(
        load,
        Math.max(document.hidden ? HIDDEN_POLL_MS : everyMs, problem ? 0 : (Date.now() - started) * 5),
      );
    };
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

export function change<Data>(path: string, body?: object): Promise<Pick<Live<Data>, "data" | "problem">> {
  return call(path, { method: "POST", body: JSON.stringify(body) });
}

/** The token lasts as long as the tab, and never enters a URL. */
export async function signIn(token: string): Promise<string | undefined> {
  if (!/^[!-~]+$/.test(token)) return "a token is ASCII, without spaces";
  sessionStorage.setItem(TOKEN_KEY, token);
  return (await call("v1/filters")).problem;
}

/** The reload drops all that the page has read. */
export function signOut(): void {
  sessionStorage.removeItem(TOKEN_KEY);
  location.reload();
}

/** A request that is quick, and still needs the database. */
export function ping(signal: AbortSignal): Promise<unknown> {
  return call("v1/filters", {}, signal);
}

export function hasToken(): boolean {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

async function call<Data>(
  path: string,
  request: RequestInit = {},
  left = new AbortController().signal,
): Promise<{ data?: Data; problem?: string; progress?: number; isGone?: boolean }> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  try {
    const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
    const signal = AbortSignal.any([left, AbortSignal.timeout(TIMEOUT_MS)]);
    const response = await fetch(path, { ...request, headers, signal });
    const { ok, status } = response;
    const { detail, progress }: Problem = ok ? {} : await response.json().catch(() => ({}));
    // The health check needs no token, and fails on a full disk while the page still works.
    // An answer to an earlier token says nothing about this one.
    if (path !== HEALTH && token === sessionStorage.getItem(TOKEN_KEY))
      heard(progress === undefined ? connectionOf(status) : "upgrading");
    if (ok) return status === 204 ? {} : { data: await response.json() };
    return { problem: detail ?? `the inbox answered ${status}`, progress, isGone: status === 404 };
  } catch {
    if (!left.aborted) heard("offline");
    return { problem: "the inbox cannot be reached" };
  }
}

function connectionOf(status: number): Connection {
  if (status === 401 || (status === 403 && hasToken())) return "unauthorized";
  return status >= 500 ? "offline" : "live";
}

export async function refreshAll(): Promise<void> {
  await Promise.all([...refreshers].map((refresh) => refresh()));
}

document.addEventListener("visibilitychange", () => document.hidden || refreshAll());
