import { anyOf, pattern } from "../../patterns.js";
import { rule } from "../built-in-rule.js";
import {
  CLIENT_CERTIFICATE_REFUSED,
  DNS_FAILURE,
  NO_COMMON_TLS,
  NO_ROUTE,
  NO_SUCH_HOST,
  PUSHING,
  REFUSED,
  RESET,
  TIMEOUT,
  UNUSABLE_CERTIFICATE,
} from "../wordings.js";

/** Signs that a text is about a pull. */
export const PULLING = anyOf({
  anyTool: /pull(?:ing)? (?:and unpack )?images?|pulling from host|image pull(?:s|ing)?/i,
  kubelet: /ErrImagePull|PullImage|pull QPS|pull policy of Never/i,
  containerd: /failed to resolve (?:reference|source metadata)|failed to authorize: failed to fetch/i,
  download: /httpReadSeeker|\/v2\/\S+\/(?:manifests|blobs)\/|reading (?:manifest|blob) /i,
  // Not a container's id, as a pod's status gives it.
  podman:
    /docker:\/\/(?![\da-f]{12})|pinging (?:container|docker) registry|copying system image|copying config: /i,
  docker: /response from daemon: (?:Get|Head|unauthorized|denied|received unexpected|repository)/i,
  store: /(?:image|layer) not known|No such image: |from content store|writing blob: /i,
  unpacking: /error unpacking image|parsing image configuration/i,
  signature: /Source image rejected|SignatureValidationFailed: /i,
  policy:
    /(?:containers|crio)\/policy\.json\W|no policy\.json file|loading trust policy|invalid policy in \S+\.json/i,
  login: /pull access denied|Requesting bearer token|unable to retrieve auth token/i,
  manifest: /manifest (?:unknown|for \S+ not found)|no matching manifest|no image found in/i,
  platform: /no match for platform|the specified platform/i,
  shortName: /short-name|short name mode|unqualified image/i,
  badName: /invalid reference format|must be lowercase|InvalidImageName/i,
});
/** A sign only in these spellings, as `TooManyRequests` is what clouds and Kubernetes say. */
export const PULL_LIMITED = /toomanyrequests|TOOMANYREQUESTS/;
/** A dead runtime socket or proxy, or a full disk, is not the registry's fault. */
export const NOT_THE_REGISTRY = /dial unix|proxyconnect|no space left on device/i;

const DROPPED = anyOf({
  read: /unexpected EOF|during read: EOF|write: broken pipe/i,
  http2: /stream error: stream ID|http2: (?:server sent GOAWAY|client connection lost)/i,
  closed: /server closed idle connection|use of closed (?:network )?connection/i,
  tls: /tls: (?:bad record MAC|internal error)/i,
});

/** An HTTP status, where the words before it say that it is one. */
function status(codes: RegExp): RegExp {
  return pattern`(?:status(?: ?code)?|registry|HTTP|request to \S+:|fetching blob):? ${codes}(?!/|:\w)`;
}

/** Image pulls, in the words of the kubelet, containerd, CRI-O, Docker and podman. */
export const imagePulls = [
  rule("PullQpsExceeded", {
    match: /pull QPS exceeded/i,
    message: "the kubelet's limit on image pulls per second was exceeded",
    hint: "The kubelet will try again. Use imagePullPolicy: IfNotPresent, or raise its registryPullQPS and registryBurst.",
  }),
  rule("SignatureStoreUnavailable", {
    match: /\/signature-\d+\\*"?: (?!status 40[13])/,
    hint: "The server that holds the image's signatures failed, so they were not checked. It is the `lookaside` in /etc/containers/registries.d.",
  }),
  rule("RegistryRateLimited", {
    match: [/(?<!manifest |\w:)toomanyrequests|too many requests|pull rate limit/i, status(/429/i)],
    message: "registry {registry} is limiting the rate of pulls",
    hint: "Wait for the limit to lift. Pulling with credentials, or through a mirror, avoids it.",
  }),
  rule("RegistryUnavailable", {
    match: [
      status(/5\d\d/i),
      /5\d\d \(?(?:Internal Server|Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out)/i,
      /: unavailable: |: service unavailable(?<!": service unavailable)/i,
    ],
    message: "registry {registry} answered with a server error",
    hint: "The registry, or its token service, is failing. The image may be fine: check the registry's status.",
  }),
  rule("RegistryNotResolved", {
    match: [DNS_FAILURE, NO_SUCH_HOST],
    message: "the name of registry {registry} could not be resolved",
    culprit: "{host}",
    hint: "Check the registry's spelling in the image name, then the DNS of the machine that pulls or pushes.",
  }),
  rule("RegistryUnreachable", {
    match: REFUSED,
    message: "registry {registry} refused the connection",
    hint: "Check that the registry is running, and that the host and port in the image name are right.",
  }),
  rule("RegistryUnreachable", {
    match: NO_ROUTE,
    message: "there is no route to registry {registry}",
    hint: "Check the routes, firewalls and proxy settings of the machine that pulls or pushes.",
  }),
  rule("RegistryUnreachable", {
    match: [RESET, DROPPED],
    message: "registry {registry} dropped the connection",
    hint: "The registry, or a proxy on the way, closed the connection. Look for a restart there.",
  }),
  rule("RegistryTimeout", {
    match: [
      TIMEOUT,
      /deadline exceeded|request canceled while waiting|timeout awaiting response headers/i,
      status(/408/i),
    ],
    message: "registry {registry} did not answer in time",
    hint: "The registry is overloaded or down, or a firewall drops the traffic. Try it from the machine that pulls or pushes.",
  }),
  rule("RegistryUnreachable", {
    match: /(?:Get|Head) \S+: (?:Bad Gateway|Service Unavailable|Gateway Time-?out)/,
    message: "the proxy could not reach registry {registry}",
    hint: "Check the proxy of the machine that pulls or pushes, and whether NO_PROXY should list this registry.",
  }),
  rule("RegistryUnavailable", {
    match: /because the registry is unavailable|(?<=: )RegistryUnavailable(?=$|: )/,
    message: "registry {registry} is unavailable",
    hint: "The runtime could not connect. Check that the registry is running, and the host and port in the image name.",
  }),
  rule("ImagePullCanceled", {
    match: /context canceled/,
    unless: PUSHING,
    message: "the pull from registry {registry} was canceled before it finished",
    hint: "A runtime cancels a pull that stalls. Look for a slow registry or disk, or raise CRI-O's pull_progress_timeout or containerd's image_pull_progress_timeout.",
  }),
  rule("ImageDownloadCorrupt", {
    match:
      /Digest did not match|does not match (?:provided|selected) manifest (?:instance )?digest|unexpected commit digest|blob size mismatch/i,
    message: "registry {registry} sent data that does not match its digest",
    hint: "If a retry does not help, clear any cache or proxy on the way, and push the image again.",
  }),
  rule("ImageLayerMissing", {
    match: /blob unknown|fetching blob:? [a-z :]{0,40}404/i,
    unless: PUSHING,
    message: 'the registry lacks a layer of image "{image}"',
    hint: "The tag is there, but not all of its data. Wait if the registry is still copying it; otherwise push the image again.",
  }),
  rule("RegistryQuotaExceeded", {
    match: /denied: Quota has been exceeded/i,
    message: "registry {registry} is over its storage quota",
    hint: "The login may be fine. Free space in the registry's namespace, or raise its quota.",
  }),
  rule("RegistryProxyDenied", {
    match: /(?:Get|Head) \S+: (?:Forbidden|Proxy [Aa]uthentication [Rr]equired)/,
    message: "the proxy denied access to registry {registry}",
    hint: "Check the proxy's login and allow list, and whether NO_PROXY should list this registry.",
  }),
  rule("RegistryBlocked", {
    match: /registry \S+ is blocked in/,
    message: "pulls from registry {registry} are blocked on this machine",
    hint: "Use a registry that is allowed, or change `blocked` in registries.conf. On OpenShift, see registrySources and the mirror sets.",
  }),
  rule("SignaturePolicyInvalid", {
    match:
      /Source image rejected: (?:open \/|No public keys imported)|invalid policy in |no policy\.json file found|open \S+\/policy\.json: /,
    hint: "The image may be fine. Mend /etc/containers/policy.json on the machine that pulls, or the key file that it names.",
  }),
  rule("ImageRejectedByPolicy", {
    match: /(?:is|are) rejected by policy/,
    message: 'the machine\'s policy does not allow image "{repository}"',
    hint: "Use a registry that /etc/containers/policy.json allows, or add this one. On OpenShift, see allowedRegistries.",
  }),
  rule("SignatureRejected", {
    match: /Source image rejected: |SignatureValidationFailed|because the signature validation failed/,
    message: 'image "{image}" has no signature that the machine accepts',
    hint: "Sign the image, or give the machine the signer's key. A mirror must hold the signatures too.",
  }),
  rule("RegistryTlsError", {
    match: /server gave HTTP response to HTTPS client|does not look like a TLS handshake/i,
    message: "registry {registry} speaks plain HTTP, not HTTPS",
    hint: "Serve the registry over TLS, or list it as insecure in the runtime's registry settings.",
  }),
  rule("RegistryTlsError", {
    match: /\bx509: |\btls: /i,
    unless: [UNUSABLE_CERTIFICATE, CLIENT_CERTIFICATE_REFUSED, NO_COMMON_TLS],
    message: "the TLS certificate of registry {registry} was not accepted",
    hint: "Give the runtime the registry's CA certificate, and check the certificate's dates and names.",
  }),
  rule("ImageStoreIncomplete", {
    match:
      /(?:content digest \S+|snapshot \S+ does not exist): not found|layer not known|locating image with ID \S+: image not known/i,
    message: "a layer is missing from the container runtime's own store",
    hint: "The registry may be fine. If a retry does not help, remove the image from this machine and pull it again.",
  }),
  rule("ImagePlatformMismatch", {
    match: {
      containerd: /no match for platform/i,
      docker:
        /no matching manifest for|does not (?:match|provide) the specified platform|cannot be used on this platform/i,
      podman: /no image found in (?:manifest list|image index)/i,
    },
    message: 'image "{image}" has no build for this platform',
    hint: "Build the image for this machine's architecture too, or run it on a machine that it was built for.",
  }),
  rule("NotAnImage", {
    match: /unsupported image-specific operation on artifact/,
    message: '"{image}" is an artifact, not a container image',
    hint: "The name belongs to something else in the registry, such as a Helm chart or a signature. Check the name and the tag.",
  }),
  rule("InvalidImageName", {
    match:
      /invalid reference format|repository name (?:\S+ )?must be lowercase|InvalidImageName|couldn't parse image (?:name|reference)/i,
    hint: "An image name is REGISTRY/path:tag, with a lower-case path. Look for capitals, spaces or an empty variable.",
  }),
  rule("ImageShortName", {
    match:
      /short-name .* did not resolve|short-name resolution enforced|short name mode is enforcing|while trying to pull an unqualified image/i,
    hint: "Write the registry in the image name, such as docker.io/library/nginx.",
  }),
  rule("ImageNeverPulled", {
    match: /not present with pull policy of Never|image not known|No such image: /i,
    message: 'image "{image}" is not on the machine, and may not be pulled',
    hint: "Check the name and the tag, and build, pull or load the image onto the machine. In a pod, a pull policy of Never forbids the pull.",
  }),
  rule("ImagePullDenied", {
    match: [
      /pull access denied|access to the (?:requested )?resource is (?:denied|not authorized)/i,
      /: (?:unauthorized|denied)(?![./]\w|:\w)|^(?:unauthorized|denied): /i,
      /authentication required|authorization failed|insufficient_scope/i,
      /no basic auth credentials|invalid username\/password/i,
      /40[13] \(?(?:Unauthorized|Forbidden)/i,
      status(/40[13]/i),
    ],
    unless: PUSHING,
    message: 'access to image "{repository}" was denied',
    hint: "Check the pull secret or login for this registry. Check the name too: many registries deny a repository that does not exist.",
  }),
  rule("ImageNotFound", {
    match: [
      /manifest[ _]unknown(?! in )|name[ _]unknown|repository name not known|Tag \S+ was deleted or has expired/i,
      /(?:manifest for|repository|artifact) (?:\S+ )?not found|(?<!\bfile|command): not found|404 \(?Not Found/i,
      status(/404/i),
    ],
    unless: PUSHING,
    message: 'image "{image}" was not found in the registry',
    hint: "Check the name and the tag, and that the image was pushed.",
  }),
];
