import { toEnvelope } from "@failform/error-envelope";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { parseJson } from "@failform/runtime/json";
import { type AuthProviderSettings, invalidConfig, type ProviderConfig, readPem } from "../access.js";
import { certificatesIn, secureContextOf, systemAuthorities } from "../trust.js";
import { refreshTokens } from "./oidc-refresh.js";
import { bearer, type CredentialSource, type Credentials, cached, unavailable } from "./source.js";

// kubectl's allowance for clocks that differ.
const EARLY_MS = 10_000;

/** The `oidc` auth provider: the kubeconfig's ID token, refreshed and written back when it expires. */
export function oidcCredentials(provider: AuthProviderSettings, source: string): CredentialSource {
  const title = `${source}: the OIDC provider`;
  let { config } = provider;
  let onDisk = config;

  /** kubectl, or a new login, may have replaced the tokens, and spent our refresh token. */
  function adoptChanges(): void {
    // If the file has gone, or is being written, what we hold may still be good.
    const latest = ignoringErrors(() => provider.reload()) ?? onDisk;
    if (["id-token", "refresh-token"].some((key) => latest[key] !== onDisk[key])) config = latest;
    onDisk = latest;
  }

  async function refresh(signal: AbortSignal): Promise<Credentials> {
    const { "idp-issuer-url": issuer, "client-id": clientId, "refresh-token": refreshToken } = config;
    const clientSecret = config["client-secret"];
    if (!refreshToken)
      throw unavailable(`${title} has no valid id-token, and no refresh-token`, { hint: "log in again" });
    if (!issuer || !clientId)
      throw invalidConfig(`${title} needs idp-issuer-url and client-id to refresh its token`);
    const secureContext = secureContextOf(authoritiesOf(config, source));
    const request = { issuer, clientId, clientSecret, refreshToken, secureContext, signal };
    const tokens = await refreshTokens(request, `${title} ${issuer}`);
    config = { ...config, ...tokens };
    // The old refresh token may be spent, so kubectl needs the new one as much as we do.
    await provider.save(tokens).then(adoptChanges, (error: unknown) => {
      const reason = toEnvelope(error).message;
      process.emitWarning(`${source}: the refreshed OIDC tokens were not saved: ${reason}`);
    });
    const credentials = credentialsOf(config);
    if (!credentials) throw unavailable(`${title} ${issuer} gave an ID token that is not a JWT`);
    return credentials;
  }

  return cached({
    title,
    async issue(signal) {
      adoptChanges();
      const held = credentialsOf(config);
      return held && Date.now() < held.expiresAt ? held : refresh(signal);
    },
  });
}

function credentialsOf(config: ProviderConfig): (Credentials & { expiresAt: number }) | null {
  const token = config["id-token"] ?? "";
  const [, payload = ""] = token.split(".");
  const claims = parseJson(Buffer.from(payload, "base64url").toString());
  const authorization = bearer(token);
  if (claims === undefined || !authorization) return null;
  return { authorization, expiresAt: Number(Object(claims).exp ?? 0) * 1000 - EARLY_MS };
}

function authoritiesOf(config: ProviderConfig, source: string): string[] {
  const data = config["idp-certificate-authority-data"];
  const ca = data ? { data } : { file: config["idp-certificate-authority"] };
  const pem = readPem(ca, "OIDC provider's certificate authority", source);
  return pem ? certificatesIn(pem) : systemAuthorities();
}
