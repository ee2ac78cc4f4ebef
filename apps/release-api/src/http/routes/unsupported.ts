import { refuse } from "../../failures/refusal.js";
import { APP, type Api } from "../api.js";

const GIT_PUSH = "git push builds are not supported; build an image, and deploy it with `deis pull`";

const UNSUPPORTED = {
  "/v2/keys": GIT_PUSH,
  "/v2/hooks": GIT_PUSH,
  "/v2/certs": "certificates are not supported; manage them in your ingress controller",
  [`${APP}/tls`]: "TLS settings are not supported; manage them in your ingress controller",
  [`${APP}/whitelist`]: "address whitelists are not supported; manage them in your ingress controller",
  [`${APP}/services`]: "extra services are not supported",
};

/** The rest of Deis's API. The CLI prints the body of a 501, where for a 405 it would not. */
export function unsupportedRoutes(api: Api): void {
  for (const [prefix, detail] of Object.entries(UNSUPPORTED)) {
    const access = prefix.startsWith(APP) ? "collaborator" : "user";
    for (const url of [prefix, `${prefix}/*`]) {
      api.all(url, { schema: { hide: true, "x-access": access } }, async () => {
        throw refuse(501, detail);
      });
    }
  }
}
