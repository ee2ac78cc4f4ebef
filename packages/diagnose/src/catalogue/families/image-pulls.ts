import type { Family } from "../rule.js";
import { DNS_FAILURE, NO_ROUTE, NO_SUCH_HOST, REFUSED, RESET, TIMEOUT } from "../wordings.js";

const PULLING = [
  "pull(?:ing)? (?:and unpack )?image|pulling from host|image pull|ErrImagePull|PullImage|pull QPS|pull access denied|pull policy of Never",
  "failed to resolve (?:reference|source metadata)|failed to authorize: failed to fetch|httpReadSeeker|/v2/\\S+/(?:manifests|blobs)/",
  "docker://|pinging (?:container|docker) registry|reading (?:manifest|blob) |image not known|No such image: |short.name |from content store|error unpacking image",
  "response from daemon: (?:Get|Head|unauthorized|denied|received unexpected|repository)",
  "manifest (?:unknown|for )|toomanyrequests|no matching manifest|no match for platform|the specified platform|no image found in",
  "invalid reference format|must be lowercase|InvalidImageName",
];

/** Image pulls, in the words of the kubelet, containerd, CRI-O, Docker and podman. */
export const imagePulls: Family = {
  within:
    // A dead runtime socket or proxy is not the registry's fault.
    new RegExp(`^(?!.*(?:dial unix|proxyconnect)).*?(?:${PULLING.join("|")})`, "is"),
  rules: [
    {
      name: "PullQpsExceeded",
      match: /pull QPS exceeded/i,
      message: "the kubelet's limit on image pulls per second was exceeded",
      retryable: true,
      fault: "infrastructure",
      hint: "The kubelet will try again. Use imagePullPolicy: IfNotPresent, or raise its registryPullQPS and registryBurst.",
    },
    {
      name: "RegistryRateLimited",
      match: /toomanyrequests|too many requests|(?:status(?: code)?|registry):? 429\b|pull rate limit/i,
      message: "registry {registry} is limiting the rate of pulls",
      retryable: true,
      fault: "infrastructure",
      hint: "Wait for the limit to lift. Pulling with credentials, or through a mirror, avoids it.",
    },
    {
      name: "RegistryUnavailable",
      match:
        /(?:status(?: ?code)?|registry|HTTP|request to \S+:):? 5\d\d(?![\w.:/])|\b5\d\d \(?(?:Internal Server|Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time)/i,
      message: "registry {registry} answered with a server error",
      retryable: true,
      fault: "infrastructure",
      hint: "The registry, or its token service, is failing. The image may be fine: check the registry's status.",
    },
    {
      name: "RegistryNotResolved",
      match: new RegExp(`${DNS_FAILURE.source}|${NO_SUCH_HOST.source}`, "i"),
      message: "the name of registry {registry} could not be resolved",
      retryable: true,
      fault: "infrastructure",
      hint: "Check the registry's spelling in the image name, then the DNS of the machine that pulls.",
    },
    {
      name: "RegistryUnreachable",
      match: REFUSED,
      message: "registry {registry} refused the connection",
      retryable: true,
      fault: "infrastructure",
      hint: "Check that the registry is running, and that the host and port in the image name are right.",
    },
    {
      name: "RegistryUnreachable",
      match: NO_ROUTE,
      message: "there is no route to registry {registry}",
      retryable: true,
      fault: "infrastructure",
      hint: "Check the routes, firewalls and proxy settings of the machine that pulls.",
    },
    {
      name: "RegistryUnreachable",
      match: new RegExp(`${RESET.source}|unexpected EOF`, "i"),
      message: "registry {registry} dropped the connection",
      retryable: true,
      fault: "infrastructure",
      hint: "The registry, or a proxy on the way, closed the connection. Look for a restart there.",
    },
    {
      name: "RegistryTimeout",
      match: new RegExp(`${TIMEOUT.source}|deadline exceeded|request canceled while waiting`, "i"),
      message: "registry {registry} did not answer in time",
      retryable: true,
      fault: "infrastructure",
      hint: "The registry is overloaded or down, or a firewall drops the traffic. Try it from the machine that pulls.",
    },
    {
      name: "RegistryTlsError",
      match: /server gave HTTP response to HTTPS client|does not look like a TLS handshake/i,
      message: "registry {registry} speaks plain HTTP, not HTTPS",
      retryable: false,
      fault: "infrastructure",
      hint: "Serve the registry over TLS, or list it as insecure in the runtime's registry settings.",
    },
    {
      name: "RegistryTlsError",
      match: /\bx509: |\btls: /i,
      message: "the TLS certificate of registry {registry} was not accepted",
      retryable: false,
      fault: "infrastructure",
      hint: "Give the runtime the registry's CA certificate, and check the certificate's dates and names.",
    },
    {
      name: "ImageStoreIncomplete",
      match: /(?:content digest \S+|snapshot \S+ does not exist): not found/i,
      message: "a layer is missing from the container runtime's own store",
      retryable: true,
      fault: "infrastructure",
      hint: "The registry may be fine. If a retry does not help, remove the image from this machine and pull it again.",
    },
    {
      name: "ImagePlatformMismatch",
      match:
        /no match for platform|no matching manifest for|no image found in (?:manifest list|image index)|does not (?:match|provide) the specified platform/i,
      message: 'image "{image}" has no build for this platform',
      retryable: false,
      fault: "user",
      hint: "Build the image for this machine's architecture too, or run it on a machine that it was built for.",
    },
    {
      name: "InvalidImageName",
      match:
        /invalid reference format|repository name (?:\S+ )?must be lowercase|InvalidImageName|couldn't parse image (?:name|reference)/i,
      retryable: false,
      fault: "user",
      hint: "An image name is REGISTRY/path:tag, with a lower-case path. Look for capitals, spaces or an empty variable.",
    },
    {
      name: "ImageShortName",
      match: /short-name .* did not resolve|short-name resolution enforced|short name mode is enforcing/i,
      retryable: false,
      fault: "user",
      hint: "Write the registry in the image name, such as docker.io/library/nginx.",
    },
    {
      name: "ImageNeverPulled",
      match: /not present with pull policy of Never|image not known|No such image: /i,
      message: 'image "{image}" is not on the machine, and may not be pulled',
      retryable: false,
      fault: "user",
      hint: "Load the image onto the machine, or change the pull policy so that it may be pulled.",
    },
    {
      name: "ImagePullDenied",
      match:
        /pull access denied|: (?:unauthorized|denied)\b|^(?:unauthorized|denied): |authentication required|authorization failed|insufficient_scope|\b40[13] \(?(?:Unauthorized|Forbidden)|no basic auth credentials|invalid username\/password|access to the (?:requested )?resource is (?:denied|not authorized)/i,
      message: 'access to image "{repository}" was denied',
      retryable: false,
      fault: "user",
      hint: "Check the pull secret or login for this registry. Check the name too: many registries deny a repository that does not exist.",
    },
    {
      name: "ImageNotFound",
      match:
        /manifest[ _]unknown|name[ _]unknown|(?:manifest for|repository) \S+ not found|(?<!\bfile|command): not found|\b404 \(?Not Found|Tag \S+ was deleted or has expired/i,
      message: 'image "{image}" was not found in the registry',
      retryable: false,
      fault: "user",
      hint: "Check the name and the tag, and that the image was pushed.",
    },
  ],
};
