const LABEL = String.raw`[a-zA-Z\d](?:[a-zA-Z\d-]*[a-zA-Z\d])?`;
const HOST = new RegExp(String.raw`^(?:${LABEL}(?:\.${LABEL})*|\[[\da-fA-F:]+\])(?::\d+)?$`);
const PART = String.raw`[a-z\d]+(?:(?:\.|__?|-+)[a-z\d]+)*`;
const TAG = String.raw`\w[\w.-]{0,127}`;
export const DIGEST = String.raw`sha(?:256|384|512):[\da-f]{64,128}`;
const NAME = new RegExp(`^(${PART}(?:/${PART})*)(?::(${TAG}))?(?:@(${DIGEST}))?$`);

export const DOCKER_HUB = "registry-1.docker.io";

/** An image's name, in parts that are safe to put in a URL. */
export interface Reference {
  /** With its port, if it has one. */
  host: string;
  repository: string;
  /** A tag or a digest. */
  version: string;
}

/** Null if it is no image's name. */
export function parseReference(image: string): Reference | null {
  const named = registryNamedIn(image);
  const host = canonicalHost(named ?? DOCKER_HUB);
  const [, path, tag = "latest", digest] = NAME.exec(named ? image.slice(named.length + 1) : image) ?? [];
  if (!path || !HOST.test(host) || !URL.canParse(`https://${host}`)) return null;
  const repository = host === DOCKER_HUB && !path.includes("/") ? `library/${path}` : path;
  return { host, repository, version: digest ?? tag };
}

/** As Docker reads a name: its first part is a registry only if it looks like a host. */
export function registryNamedIn(image: string): string | undefined {
  return /^(localhost|[^/]*[.:][^/]*)\//.exec(image)?.[1];
}

/** Whether a login's `hostname` covers an image. As for the kubelet, it may be a URL, or have a path or a `*`. */
export function isCovered({ host, repository }: Reference, hostname: string): boolean {
  const [name = "", ...folders] = hostname.replace(/^https?:\/\//, "").split("/");
  const labels = (text: string): string[] => text.replace(":", ".:").split(".");
  const [wanted, actual] = [labels(canonicalHost(name)), labels(host)];
  const isSame = (label: string, index: number): boolean =>
    label === actual[index] || (label === "*" && !actual[index]?.startsWith(":"));
  const prefix = folders.join("/").replace(/^v[12](?:\/|$)/, "");
  return wanted.length === actual.length && wanted.every(isSame) && repository.startsWith(prefix);
}

function canonicalHost(host: string): string {
  return /^(?:index\.)?docker\.io$/i.test(host) ? DOCKER_HUB : host.toLowerCase();
}
