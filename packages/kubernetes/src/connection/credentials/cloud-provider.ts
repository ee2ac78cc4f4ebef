import { toEnvelope } from "@failform/error-envelope";
import type { AuthProviderSettings } from "../access.js";
import { type CredentialSource, cached, unavailable } from "./source.js";

/** The `gcp` and `azure` providers, which kubectl had until 1.26, are left to @kubernetes/client-node. */
export function cloudCredentials({ name, config }: AuthProviderSettings, source: string): CredentialSource {
  const title = `${source}: the auth provider "${name}"`;
  const user = { name, authProvider: { name, config } };
  return cached({
    title,
    async issue() {
      const { KubeConfig } = await import("@kubernetes/client-node/dist/config.js");
      const library = new KubeConfig();
      library.loadFromClusterAndUser({ name, server: "https://unused", skipTLSVerify: false }, user);
      const headers: Record<string, string> = {};
      await library.applyToHTTPSOptions({ headers }).catch((error: unknown) => {
        throw unavailable(`${title} failed`, { cause: toEnvelope(error, { stack: false }) });
      });
      if (!headers.Authorization)
        throw unavailable(`${title} is not known`, { hint: "use a credential plugin" });
      // The library keeps the token in `config`, and knows when it expires.
      return { authorization: headers.Authorization, expiresAt: 0 };
    },
  });
}
