import { createSecureContext } from "node:tls";
import type { Failure, FailureOptions } from "@failform/error-envelope";
import { after, onAbort } from "@failform/runtime/timers";
import { failures } from "../../failures/table.js";

export interface Credentials {
  /** The header's value. */
  authorization?: string;
  cert?: string;
  key?: string;
  /** As `Date.now()`. Without it, they last until the server refuses them. */
  expiresAt?: number;
}

export interface Wait {
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface CredentialSource {
  /** With `refused`, looks for others than those. */
  get(wait: Wait, refused?: Credentials): Promise<Credentials>;
  close?(): void;
}

interface Issuer {
  /** The subject of a message, such as `kubeconfig a: the credential plugin "b"`. */
  title: string;
  /** Whether a person may be logging in, who is not held to a call's timeout. */
  attended?: boolean;
  issue(signal: AbortSignal): Promise<Credentials>;
}

const MAX_ISSUE_MS = 300_000;

/** Asks `issuer` once for all requests, and again when its credentials expire or are refused. */
export function cached({ title, attended, issue }: Issuer): CredentialSource {
  let current: Credentials | undefined;
  let running: { result: Promise<Credentials>; stop: AbortController } | undefined;
  const silent = (ms: number): Failure =>
    unavailable(`${title} did not answer in ${Math.round(ms / 100) / 10} s`, {
      hint: "if it waits for a login, run this on a terminal, or log in with kubectl first",
    });

  // It outlives a call that gives up, so that a slow issuer still serves the next.
  async function run(stop: AbortController): Promise<Credentials> {
    const limit = setTimeout(() => stop.abort(), MAX_ISSUE_MS).unref();
    try {
      current = await issue(stop.signal);
      return current;
    } finally {
      clearTimeout(limit);
      running = undefined;
    }
  }

  return {
    async get({ timeoutMs, signal }, refused) {
      if (current === refused) current = undefined;
      if (current && Date.now() < (current.expiresAt ?? Infinity)) return current;
      if (!running) {
        const stop = new AbortController();
        running = { result: run(stop), stop };
      }
      const { result, stop } = running;
      const startedAt = performance.now();
      const cancels: (() => void)[] = [];
      return new Promise<Credentials>((resolve, reject) => {
        const giveUp = (): void =>
          reject(signal?.aborted ? signal.reason : silent(performance.now() - startedAt));
        cancels.push(after(attended ? MAX_ISSUE_MS : timeoutMs, giveUp), onAbort(signal, giveUp));
        result.then(resolve, (error: unknown) => (stop.signal.aborted ? giveUp() : reject(error)));
      }).finally(() => {
        for (const cancel of cancels) cancel();
      });
    },
    close: () => running?.stop.abort(),
  };
}

export function unavailable(message: string, options?: Omit<FailureOptions, "phase">): Failure {
  return failures.error("CredentialsUnavailable", message, { fault: "user", ...options });
}

/** Null for a token that cannot stand in a header. */
export function bearer(token: string): string | null {
  return /^[ -~]+$/.test(token.trim()) ? `Bearer ${token.trim()}` : null;
}

export function basic(username: string, password = ""): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}

/** Throws unless both can be read and belong together. */
export function checkKeyPair(cert: string | undefined, key: string | undefined): void {
  if (!cert || !key) throw new Error(`the ${cert ? "key" : "certificate"} is empty`);
  createSecureContext({ cert, key });
}
