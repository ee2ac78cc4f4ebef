import type { SecureContext } from "node:tls";
import { Failure, toEnvelope } from "@failform/error-envelope";
import { after, onAbort } from "@failform/runtime/timers";
import { openRequest } from "../../api/http.js";
import { mayCarryCredentials } from "../access.js";
import { basic, unavailable } from "./source.js";

interface Refresh {
  issuer: string;
  clientId: string;
  clientSecret?: string;
  refreshToken: string;
  secureContext: SecureContext;
  signal: AbortSignal;
}

interface Answer {
  status: number;
  fields: Record<string, unknown>;
}

const TIMEOUT_MS = 25_000;
const MAX_ANSWER = 2 ** 20;

/** Spends the refresh token, and gives the new tokens under their names in a kubeconfig. */
export async function refreshTokens(refresh: Refresh, title: string): Promise<Record<string, string>> {
  const { issuer, clientId, clientSecret, refreshToken } = refresh;
  const secrets = [refreshToken, clientSecret ?? ""].filter(Boolean);
  try {
    const discovery = await ask(`${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`, refresh);
    const endpoint = discovery.fields.token_endpoint;
    if (typeof endpoint !== "string") throw refusal(`${title} names no token endpoint`, discovery, secrets);

    // Providers take the client's name in a header or in the form, and few say which: kubectl tries both.
    const form = { grant_type: "refresh_token", refresh_token: refreshToken };
    const header = basic(encodeURIComponent(clientId), encodeURIComponent(clientSecret ?? ""));
    const client = { client_id: clientId, ...(clientSecret && { client_secret: clientSecret }) };
    const first = await ask(endpoint, refresh, form, header);
    const answer = isGranted(first) ? first : await ask(endpoint, refresh, { ...form, ...client });
    if (!isGranted(answer)) {
      const telling = answer.fields.error === "invalid_client" ? first : answer;
      throw refusal(`${title} did not refresh the token`, telling, secrets);
    }

    const { id_token: idToken, refresh_token: next } = answer.fields;
    if (typeof idToken !== "string" || !idToken)
      throw unavailable(`${title} gave no id_token`, { hint: 'log in again, with the scope "openid"' });
    return { "id-token": idToken, "refresh-token": typeof next === "string" && next ? next : refreshToken };
  } catch (error) {
    if (error instanceof Failure) throw error;
    const cause = toEnvelope(error, { stack: false, secrets });
    const passing = /^E(?:CONN|TIMEDOUT|PIPE|NOTFOUND|AI_AGAIN|\w+UNREACH)/.test(cause.code ?? "");
    throw unavailable(`${title} cannot be reached`, {
      cause,
      retryable: passing,
      fault: passing ? "infrastructure" : "user",
    });
  }
}

export function jsonIn(text: string): Record<string, unknown> | undefined {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return undefined;
  }
}

async function ask(
  address: string,
  { secureContext, signal: stopped }: Refresh,
  form?: Record<string, string>,
  authorization?: string,
): Promise<Answer> {
  const url = new URL(address);
  if (!mayCarryCredentials(url)) throw new Error(`${url.origin} is not https`);
  const headers = {
    accept: "application/json",
    ...(form && { "content-type": "application/x-www-form-urlencoded" }),
    ...(authorization && { authorization }),
  };
  const options = { method: form ? "POST" : "GET", headers, agent: false, secureContext };
  const stop = new AbortController();
  const cancels = [after(TIMEOUT_MS, () => stop.abort()), onAbort(stopped, () => stop.abort())];
  try {
    const response = await openRequest({
      url,
      options,
      body: form && String(new URLSearchParams(form)),
      signal: stop.signal,
      mayRedirectTo: (next) => (form ? next.origin === url.origin : mayCarryCredentials(next)),
    });
    let body = "";
    for await (const text of response.setEncoding("utf8")) {
      body += text;
      if (body.length > MAX_ANSWER) break;
    }
    return { status: response.statusCode ?? 0, fields: jsonIn(body) ?? {} };
  } catch (error) {
    throw stop.signal.aborted
      ? Object.assign(new Error(`no answer from ${url.host}`), { code: "ETIMEDOUT" })
      : error;
  } finally {
    for (const cancel of cancels) cancel();
  }
}

function isGranted({ status, fields }: Answer): boolean {
  return status >= 200 && status < 300 && !fields.error;
}

function refusal(message: string, { status, fields }: Answer, secrets: string[]): Failure {
  const words = [`it answered ${status}`, fields.error, fields.error_description].filter(Boolean).join(": ");
  const passing = status === 429 || status >= 500;
  return unavailable(message, {
    cause: toEnvelope(words, { stack: false, secrets }),
    retryable: passing,
    fault: passing ? "infrastructure" : "user",
    hint: passing ? undefined : "check the kubeconfig's auth-provider, or log in again",
  });
}
