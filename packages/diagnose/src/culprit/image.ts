const REFERENCE = String.raw`(\w[\w.:/@-]*\w|\w)`;
const QUOTE = String.raw`\\*["']?`;

// Most trusted first: a runtime's resolved reference says more than the short name that it was given.
const IMAGE_PATTERNS = [
  `(?:resolve reference|pull and unpack image) ${QUOTE}${REFERENCE}`,
  `docker://${REFERENCE}`,
  // In `no matching manifest for`, what follows is a platform.
  `(?:(?<!matching )manifest for|resolve source metadata for) ${REFERENCE}`,
  `image pull failed for ${REFERENCE}`,
  `(?:image|image tag|image name) \\\\*["']([^"'\\\\]+)`,
  `Trying to pull (?:repository )?${REFERENCE}`,
  `No such image: ${REFERENCE}`,
  `(?:pull access denied for|repository) ${REFERENCE}(?:,| not found)`,
].map((source) => new RegExp(source, "i"));
// A sigstore signature is stored under a tag of its own, which is not the image's.
const MANIFEST = /reading manifest (?!\S+\.sig )(\S+) in (\S+): /i;
const REGISTRY_URL = /https?:\/\/([\w.:[\]-]+)\/v2\/(?:([\w./-]+)\/manifests\/([\w.:-]*\w))?/;
const REGISTRY_NAME = /(?:pinging (?:container|docker) registry|pulling from host) ([\w.-]+(?::\d+)?)/;

interface ImageFacts {
  image?: string;
  repository?: string;
  registry?: string;
}

/** The image and registry that `text` speaks of, spelled the same whichever runtime wrote it. */
export function imageFacts(text: string): ImageFacts {
  const reference = referenceIn(text);
  // Docker names no image when Docker Hub limits it, but passes on the hub's link.
  const hub = !reference && text.includes("docker.com/increase-rate-limit") ? "docker.io" : undefined;
  const host = (REGISTRY_NAME.exec(text) ?? REGISTRY_URL.exec(text))?.[1] ?? hub;
  // The host that was asked may be a mirror of the one in the image's name.
  return { ...(reference && parseReference(reference)), ...(host && { registry: canonicalRegistry(host) }) };
}

function referenceIn(text: string): string | undefined {
  const [, tag, repository] = MANIFEST.exec(text) ?? [];
  if (tag) return `${repository}${tag.includes(":") ? "@" : ":"}${tag}`;
  const [, host, path, version] = REGISTRY_URL.exec(text) ?? [];
  const fromUrl = version && `${host}/${path}${version.includes(":") ? "@" : ":"}${version}`;
  return IMAGE_PATTERNS.map((pattern) => pattern.exec(text)?.[1]).find(Boolean) ?? fromUrl;
}

function parseReference(reference: string): ImageFacts {
  const [named = "", digest] = reference.split("@");
  const tag = /:([^:/]+)$/.exec(named)?.[1];
  const parts = (tag ? named.slice(0, -tag.length - 1) : named).split("/");
  const hasHost = parts.length > 1 && /[.:]|^localhost$/.test(parts[0] ?? "");
  const registry = canonicalRegistry((hasHost && parts.shift()) || "docker.io");
  if (registry === "docker.io" && parts.length === 1) parts.unshift("library");
  const repository = [registry, ...parts].join("/");
  // Runtimes drop the tag of a reference that has a digest.
  return {
    image: digest ? `${repository}@${digest}` : `${repository}:${tag ?? "latest"}`,
    repository,
    registry,
  };
}

function canonicalRegistry(host: string): string {
  return host
    .toLowerCase()
    .replace(/:443$/, "")
    .replace(/^(?:registry-1|index)\.docker\.io$/, "docker.io");
}
