import { toEnvelope } from "@failform/error-envelope";
import { parseJson } from "@failform/runtime/json";
import { isLoopback } from "@failform/runtime/loopback";
import { z } from "zod";
import { DOCKER_HUB, isCovered, type Reference } from "./reference.js";
import { type Answer, request, type Zone } from "./request.js";

const MAX_REDIRECTS = 5;
const ACCEPT = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
  "*/*",
].join(", ");

const tokenText = z
  .string()
  .regex(/^[!-~]*$/)
  .nullish();
const tokenAnswer = z.object({ token: tokenText, access_token: tokenText });

/** An app's `registry` config. */
export type Login = Partial<Record<"username" | "password" | "hostname", string>>;

/** Reads documents from one repository of a registry, logging in when it is asked to. */
export class Repository {
  private readonly base: URL;
  private readonly basic: string | undefined;
  private authorization: string | undefined;
  /** Known from its first answer. */
  private zone: Zone | undefined;
  /** Why a refusal may be no fault of the login. */
  private loginNote = "";

  constructor(
    private readonly reference: Reference,
    { username, password, hostname }: Login,
    private readonly signal: AbortSignal,
  ) {
    this.base = new URL(`https://${reference.host}/v2/${reference.repository}/`);
    if (username === undefined && password === undefined) return;
    if (hostname === undefined || isCovered(reference, hostname))
      this.basic = `Basic ${Buffer.from(`${username ?? ""}:${password ?? ""}`).toString("base64")}`;
    else this.loginNote = `; the app's login is for ${hostname}`;
  }

  async read<Value>(path: string, schema: z.ZodType<Value>): Promise<Value> {
    const get = (): Promise<Answer> => this.follow(new URL(path, this.base), this.authorization);
    let answer = await get().catch((error: unknown) => {
      // As for container runtimes, a registry on loopback needs no TLS.
      if (this.zone || !isLoopback(this.base.hostname) || toEnvelope(error).code !== "EPROTO") throw error;
      this.base.href = this.base.href.replace(/^https:\/\/[^/]+/, `http://${this.reference.host}`);
      return get();
    });
    // A host that it redirected to does not get to ask for the login.
    if (answer.status === 401 && answer.url.origin === this.base.origin) {
      this.authorization = await this.logIn(answer.headers["www-authenticate"] ?? "");
      if (this.authorization) answer = await get();
    }
    return this.parse(answer, schema);
  }

  private async logIn(challenge: string): Promise<string | undefined> {
    const bearer = /(?:^|,)\s*bearer\s+(.*)/i.exec(challenge)?.[1];
    if (bearer === undefined) return /(?:^|,)\s*basic\b/i.test(challenge) ? this.basic : undefined;
    const [realm = "", service] = ["realm", "service"].map(
      (name) => new RegExp(String.raw`(?:^|,)\s*${name}\s*=\s*"?([^",]*)`, "i").exec(bearer)?.[1],
    );
    if (!URL.canParse(realm)) throw new Error(`${this.base.host} names no service to get a token from`);
    const url = new URL(realm);
    if (service) url.searchParams.set("service", service);
    url.searchParams.set("scope", `repository:${this.reference.repository}:pull`);
    const isOwn = isTokenServiceOf(this.base.hostname, url.hostname);
    if (this.basic && !isOwn)
      this.loginNote = `; the app's login is not sent to ${url.hostname}, which gives its tokens`;
    const { token, access_token } = this.parse(
      await this.follow(url, isOwn ? this.basic : undefined),
      tokenAnswer,
    );
    return token || access_token ? `Bearer ${token || access_token}` : undefined;
  }

  /** Only the first URL's origin gets the authorization: blobs are often in someone else's storage. */
  private async follow(first: URL, authorization: string | undefined): Promise<Answer> {
    let url = first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const credentials = authorization && url.origin === first.origin ? { authorization } : undefined;
      const headers = { accept: ACCEPT, "user-agent": "failform-release-api", ...credentials };
      const answer = await request(url, { headers, reach: this.zone ?? "loopback", signal: this.signal });
      this.zone ??= answer.zone;
      const { location } = answer.headers;
      if (!location || ![301, 302, 303, 307, 308].includes(answer.status)) return answer;
      if (!URL.canParse(location, url.href))
        throw new Error(`${url.host} redirected to something that is no URL`);
      url = new URL(location, url);
    }
    throw new Error(`${first.host} redirected more than ${MAX_REDIRECTS} times`);
  }

  private parse<Value>({ status, body, url }: Answer, schema: z.ZodType<Value>): Value {
    if (status !== 200) throw new Error(`${url.host} answered ${status}${this.loginNote}`);
    const { success, data } = schema.safeParse(parseJson(body));
    if (success) return data;
    // A parser's own words would quote the body.
    throw new Error(`${url.host} did not answer as a registry does`);
  }
}

/** Its own host, the domain above it as for GitLab, or Docker Hub's. */
export function isTokenServiceOf(registry: string, host: string): boolean {
  const parent = /^[^.]+\.(.+\.[a-z][^.]*)$/.exec(registry)?.[1];
  return [registry, registry === DOCKER_HUB ? "auth.docker.io" : parent].includes(host);
}
