import type { Family } from "../rule.js";
import { DNS_FAILURE, NO_ROUTE, NO_SUCH_HOST, REFUSED, RESET, TIMEOUT } from "../wordings.js";

const PULLING = [
  "pull(?:ing)? (?:and unpack )?images?|pulling from host|image pull(?:s|ing)?|ErrImagePull|PullImage|pull QPS|pull access denied|pull policy of Never",
  "failed to resolve (?:reference|source metadata)|failed to authorize: failed to fetch|httpReadSeeker|/v2/\\S+/(?:manifests|blobs)/",
  "docker://|pinging (?:container|docker) registry|reading (?:manifest|blob) |(?:image|layer) not known|No such image: |from content store|error unpacking image",
  "writing blob: |copying system image|copying config: |parsing image configuration|Source image rejected|SignatureValidationFailed: |policy\\.json\\W",
  "short-name|short name mode|unqualified image|Requesting bearer token|unable to retrieve auth token",
  "response from daemon: (?:Get|Head|unauthorized|denied|received unexpected|repository)",
  "manifest (?:unknown|for )|no matching manifest|no match for platform|the specified platform|no image found in",
  "invalid reference format|must be lowercase|InvalidImageName",
];
const DROPPED =
  /unexpected EOF|during read: EOF|write: broken pipe|stream error: stream ID|http2: (?:server sent GOAWAY|client connection lost)|server closed idle connection|use of closed (?:network )?connection|tls: (?:bad record MAC|internal error)/;

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "i");
}

/** An HTTP status, where the words before it say that it is one. */
function status(codes: string): RegExp {
  return new RegExp(
    String.raw`(?:status(?: ?code)?|registry|HTTP|request to \S+:|fetching blob):? (?:${codes})(?!/|:\w)`,
  );
}

/** Image pulls, in the words of the kubelet, containerd, CRI-O, Docker and podman. */
export const imagePulls: Family = {
  // `TooManyRequests` is what clouds and Kubernetes say.
  within: [new RegExp(PULLING.join("|"), "i"), /toomanyrequests|TOOMANYREQUESTS/],
  // A dead runtime socket or proxy, or a full disk, is not the registry's fault.
  unless: /dial unix|proxyconnect|no space left on device/i,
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
      name: "SignatureStoreUnavailable",
      match: /\/signature-\d+\\*"?: (?!status 40[13])/,
      retryable: true,
      fault: "infrastructure",
      hint: "The server that holds the image's signatures failed, so they were not checked. It is the `lookaside` in /etc/containers/registries.d.",
    },
    {
      name: "RegistryRateLimited",
      match: anyOf(/(?<!manifest |\w:)toomanyrequests|too many requests|pull rate limit/, status("429")),
      message: "registry {registry} is limiting the rate of pulls",
      retryable: true,
      fault: "infrastructure",
      hint: "Wait for the limit to lift. Pulling with credentials, or through a mirror, avoids it.",
    },
    {
      name: "RegistryUnavailable",
      match: anyOf(
        status("5\\d\\d"),
        /5\d\d \(?(?:Internal Server|Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out)/,
        /: unavailable: |: service unavailable(?<!": service unavailable)/,
      ),
      message: "registry {registry} answered with a server error",
      retryable: true,
      fault: "infrastructure",
      hint: "The registry, or its token service, is failing. The image may be fine: check the registry's status.",
    },
    {
      name: "RegistryNotResolved",
      match: anyOf(DNS_FAILURE, NO_SUCH_HOST),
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
      match: anyOf(RESET, DROPPED),
      message: "registry {registry} dropped the connection",
      retryable: true,
      fault: "infrastructure",
      hint: "The registry, or a proxy on the way, closed the connection. Look for a restart there.",
    },
    {
      name: "RegistryTimeout",
      match: anyOf(
        TIMEOUT,
        /deadline exceeded|request canceled while waiting|timeout awaiting response headers/,
        status("408"),
      ),
      message: "registry {registry} did not answer in time",
      retryable: true,
      fault: "infrastructure",
      hint: "The registry is overloaded or down, or a firewall drops the traffic. Try it from the machine that pulls.",
    },
    {
      name: "RegistryUnreachable",
      match: /(?:Get|Head) \S+: (?:Bad Gateway|Service Unavailable|Gateway Time-?out)/,
      message: "the proxy could not reach registry {registry}",
      retryable: true,
      fault: "infrastructure",
      hint: "Check the proxy of the machine that pulls, and whether NO_PROXY should list this registry.",
    },
    {
      name: "RegistryUnavailable",
      match: /because the registry is unavailable|(?<=: )RegistryUnavailable(?=$|: )/,
      message: "registry {registry} is unavailable",
      retryable: true,
      fault: "infrastructure",
      hint: "The runtime could not connect. Check that the registry is running, and the host and port in the image name.",
    },
    {
      name: "ImagePullCanceled",
      match: /context canceled/,
      message: "the pull from registry {registry} was canceled before it finished",
      retryable: true,
      fault: "infrastructure",
      hint: "A runtime cancels a pull that stalls. Look for a slow registry or disk, or raise CRI-O's pull_progress_timeout or containerd's image_pull_progress_timeout.",
    },
    {
      name: "ImageDownloadCorrupt",
      match:
        /Digest did not match|does not match (?:provided|selected) manifest (?:instance )?digest|unexpected commit digest|blob size mismatch/i,
      message: "registry {registry} sent data that does not match its digest",
      retryable: true,
      fault: "infrastructure",
      hint: "If a retry does not help, clear any cache or proxy on the way, and push the image again.",
    },
    {
      name: "ImageLayerMissing",
      match: /blob unknown|fetching blob:? [a-z :]{0,40}404/i,
      message: 'the registry lacks a layer of image "{image}"',
      fault: "infrastructure",
      hint: "The tag is there, but not all of its data. Wait if the registry is still copying it; otherwise push the image again.",
    },
    {
      name: "RegistryQuotaExceeded",
      match: /denied: Quota has been exceeded/i,
      message: "registry {registry} is over its storage quota",
      fault: "infrastructure",
      hint: "The login may be fine. Free space in the registry's namespace, or raise its quota.",
    },
    {
      name: "RegistryProxyDenied",
      match: /(?:Get|Head) \S+: (?:Forbidden|Proxy [Aa]uthentication [Rr]equired)/,
      message: "the proxy denied access to registry {registry}",
      retryable: false,
      fault: "infrastructure",
      hint: "Check the proxy's login and allow list, and whether NO_PROXY should list this registry.",
    },
    {
      name: "RegistryBlocked",
      match: /registry \S+ is blocked in/,
      message: "pulls from registry {registry} are blocked on this machine",
      retryable: false,
      fault: "user",
      hint: "Use a registry that is allowed, or change `blocked` in registries.conf. On OpenShift, see registrySources and the mirror sets.",
    },
    {
      name: "SignaturePolicyInvalid",
      match:
        /Source image rejected: (?:open \/|No public keys imported)|invalid policy in |no policy\.json file found|open \S+\/policy\.json: /,
      retryable: false,
      fault: "infrastructure",
      hint: "The image may be fine. Mend /etc/containers/policy.json on the machine that pulls, or the key file that it names.",
    },
    {
      name: "ImageRejectedByPolicy",
      match: /(?:is|are) rejected by policy/,
      message: 'the machine\'s policy does not allow image "{repository}"',
      retryable: false,
      fault: "user",
      hint: "Use a registry that /etc/containers/policy.json allows, or add this one. On OpenShift, see allowedRegistries.",
    },
    {
      name: "SignatureRejected",
      match: /Source image rejected: |SignatureValidationFailed|because the signature validation failed/,
      message: 'image "{image}" has no signature that the machine accepts',
      retryable: false,
      fault: "user",
      hint: "Sign the image, or give the machine the signer's key. A mirror must hold the signatures too.",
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
      match:
        /(?:content digest \S+|snapshot \S+ does not exist): not found|layer not known|locating image with ID \S+: image not known/i,
      message: "a layer is missing from the container runtime's own store",
      retryable: true,
      fault: "infrastructure",
      hint: "The registry may be fine. If a retry does not help, remove the image from this machine and pull it again.",
    },
    {
      name: "ImagePlatformMismatch",
      match:
        /no match for platform|no matching manifest for|no image found in (?:manifest list|image index)|does not (?:match|provide) the specified platform|cannot be used on this platform/i,
      message: 'image "{image}" has no build for this platform',
      retryable: false,
      fault: "user",
      hint: "Build the image for this machine's architecture too, or run it on a machine that it was built for.",
    },
    {
      name: "NotAnImage",
      match: /unsupported image-specific operation on artifact/,
      message: '"{image}" is an artifact, not a container image',
      retryable: false,
      fault: "user",
      hint: "The name belongs to something else in the registry, such as a Helm chart or a signature. Check the name and the tag.",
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
      match:
        /short-name .* did not resolve|short-name resolution enforced|short name mode is enforcing|while trying to pull an unqualified image/i,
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
      match: anyOf(
        /pull access denied|: (?:unauthorized|denied)(?![./]\w|:\w)|^(?:unauthorized|denied): |authentication required|authorization failed|insufficient_scope/,
        /no basic auth credentials|invalid username\/password|access to the (?:requested )?resource is (?:denied|not authorized)/,
        /40[13] \(?(?:Unauthorized|Forbidden)/,
        status("40[13]"),
      ),
      message: 'access to image "{repository}" was denied',
      retryable: false,
      fault: "user",
      hint: "Check the pull secret or login for this registry. Check the name too: many registries deny a repository that does not exist.",
    },
    {
      name: "ImageNotFound",
      match: anyOf(
        /manifest[ _]unknown(?! in )|name[ _]unknown|repository name not known|Tag \S+ was deleted or has expired/,
        /(?:manifest for|repository|artifact) (?:\S+ )?not found|(?<!\bfile|command): not found|404 \(?Not Found/,
        status("404"),
      ),
      message: 'image "{image}" was not found in the registry',
      retryable: false,
      fault: "user",
      hint: "Check the name and the tag, and that the image was pushed.",
    },
  ],
};
