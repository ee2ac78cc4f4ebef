import type { SecureContext } from "node:tls";
import { type Failure, toEnvelope } from "@failform/error-envelope";
import { readBody } from "@failform/runtime/http/read-body";
import { keepsMethod, send } from "@failform/runtime/http/send";
import { parseJson } from "@failform/runtime/json";
import { failures } from "../../failures/table.js";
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
    if (failures.is(error, "CredentialsUnavailable")) throw error;
    const cause = toEnvelope(error, { stack: false, secrets });
    const passing =
      cause.retryable ?? /^E(?:CONN|TIMEDOUT|PIPE|NOTFOUND|AI_AGAIN|\w+UNREACH)/.test(cause.code ?? "");
    throw unavailable(`${title} cannot be reached`, {
      cause,
      retryable: passing,
      fault: passing ? "infrastructure" : "user",
    });
  }
}

async function ask(
  address: string,
  { secureContext, signal }: Refresh,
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
  const connection = { agent: false, secureContext };
  const method = form ? "POST" : "GET";
  const response = await send({
    url,
    method,
    headers,
    body: form && String(new URLSearchParams(form)),
    signal,
    timeoutMs: TIMEOUT_MS,
    connection,
    redirect: (to, response) =>
      keepsMethod(response, method) && (form ? to.origin === url.origin : mayCarryCredentials(to)) && {},
  });
  const body = await readBody(response, MAX_ANSWER);
  return { status: response.statusCode ?? 0, fields: Object(parseJson(body.toString())) };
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
