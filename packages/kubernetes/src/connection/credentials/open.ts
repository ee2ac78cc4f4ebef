import type { Access } from "../access.js";
import type { CredentialSource } from "./source.js";
import { storedCredentials } from "./stored.js";

/** As in kubectl, a token or password comes before a plugin or provider, and a certificate before a plugin. */
export async function openCredentials(access: Access): Promise<CredentialSource> {
  const { token, tokenFile, username, cert, exec, authProvider } = access.user;
  const stored = storedCredentials(access);
  if (token || tokenFile || username) return stored;
  if (exec && !cert) return (await import("./exec.js")).execCredentials(exec, access);
  if (!authProvider) return stored;

  const provider =
    authProvider.name === "oidc"
      ? (await import("./oidc.js")).oidcCredentials(authProvider, access.source)
      : (await import("./cloud-provider.js")).cloudCredentials(authProvider, access.source);
  return {
    ...provider,
    get: async (wait, refused) => ({ ...(await stored.get(wait)), ...(await provider.get(wait, refused)) }),
  };
}
