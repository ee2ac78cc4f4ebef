import type { Access } from "../access.js";
import type { CredentialSource, Credentials } from "./source.js";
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
  let issued: Credentials | undefined;
  return {
    ...provider,
    // A provider's token goes with the client's certificate, if it has one.
    async get(wait, refused) {
      issued = await provider.get(wait, refused && issued);
      return { ...(await stored.get(wait)), ...issued };
    },
  };
}
