import type { RequestOptions } from "node:https";
import { unescape as decode } from "node:querystring";
import type { SecureContext } from "node:tls";
import type { Authorization, Endpoint } from "../api/transport.js";
import { type Access, invalidConfig, mayCarryCredentials, readPem } from "./access.js";
import { openCredentials } from "./credentials/open.js";
import type { Credentials, Wait } from "./credentials/source.js";
import { impersonationHeaders } from "./impersonation.js";
import { poolFor, proxyTo } from "./route.js";
import { certificatesIn, secureContextOf, systemAuthorities } from "./trust.js";

const MAX_HEADER_BYTES = 2 ** 20;

/** Reads and checks the certificates and the token now, so that a bad one is not taken for an outage. */
export async function openEndpoint(access: Access): Promise<Endpoint> {
  const url = serverOf(access);
  const secure = url.protocol === "https:";
  const named = secure && !access.cluster.insecure ? namedAuthorities(access) : undefined;
  const tlsFor = secure ? tlsOptions(access, named) : undefined;
  const impersonation = impersonationHeaders(access);
  const proxy = proxyTo(url, access, named ?? []);
  const source = await openCredentials({ ...access, user: userAt(url, access) });
  const agent = poolFor(url);

  function authorizationOf(credentials: Credentials, wait: Wait): Authorization {
    const { authorization, cert } = credentials;
    const headers = { ...impersonation, ...(authorization && { authorization }) };
    return {
      options: {
        headers,
        proxy,
        connection: { agent, maxHeaderSize: MAX_HEADER_BYTES, ...tlsFor?.(credentials) },
      },
      async renew() {
        const next = await source.get(wait, credentials);
        return next.authorization === authorization && next.cert === cert
          ? null
          : authorizationOf(next, wait);
      },
    };
  }

  return {
    server: url.origin + url.pathname.replace(/\/+$/, ""),
    authorize: async (wait) => authorizationOf(await source.get(wait), wait),
    // Another host gets the credentials only if the cluster's own authority vouches for it.
    mayRedirectTo: ({ protocol, hostname }) =>
      protocol === url.protocol && (hostname === url.hostname || named !== undefined),
    close() {
      agent.destroy();
      source.close?.();
    },
  };
}

function serverOf({ cluster: { server }, source }: Access): URL {
  if (/^https?:/i.test(server) && URL.canParse(server)) return new URL(server);
  const shown = server.replace(/\/\/.*@/, "//");
  throw invalidConfig(`${source}: the server "${shown}" is not an http or https URL`);
}

function userAt(url: URL, { user }: Access): Access["user"] {
  if (!mayCarryCredentials(url)) return {};
  const certificate = url.protocol === "https:" ? { cert: user.cert, key: user.key } : { cert: undefined };
  if (!url.username) return { ...user, ...certificate };
  return { username: decode(url.username), password: decode(url.password), ...certificate };
}

function namedAuthorities({ cluster, source }: Access): string[] | undefined {
  const pem = readPem(cluster.ca, "certificate authority", source);
  const found = pem === undefined ? undefined : certificatesIn(pem);
  if (found?.length === 0) throw invalidConfig(`${source}: the certificate authority holds no certificate`);
  return found;
}

/** One context serves every connection until the client's certificate changes. */
function tlsOptions({ cluster }: Access, named?: string[]): (credentials: Credentials) => RequestOptions {
  const authorities = named ?? (cluster.insecure ? [] : systemAuthorities());
  const checks = { rejectUnauthorized: !cluster.insecure, servername: cluster.tlsServerName };
  let last: { cert?: string; secureContext: SecureContext } | undefined;
  return ({ cert, key }) => {
    // With `cert` beside the context, the agent reuses no connection that was made with another.
    if (!last || last.cert !== cert)
      last = { cert, secureContext: secureContextOf(authorities, { cert, key }) };
    return { ...checks, ...last };
  };
}
