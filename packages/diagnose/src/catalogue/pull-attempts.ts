import { anyOf, pattern } from "../patterns.js";

export const MAX_ATTEMPTS = 30;

// The kubelet lists a failure for each pull secret, and podman one for each registry that a short name may mean.
const NEXT_PULL =
  /, (?=rpc error: code|(?:\w+: )?unable to pull image or OCI|initializing source )|(?: |\\n)\* (?=[a-z])/;
const PULL_STEP = /unable to pull|failed to pull|initializing source|reading manifest|copying /;
const IS_LIST = anyOf({
  podman: /errors occurred while pulling:/,
  kubelet: /(?:^|: )\[(?:(?:\w+: )?unable to pull|initializing source )/,
  kubeletWithRpc: pattern`(?:^|: )\[rpc error: code = \w+ desc = (?:\w+: )?${PULL_STEP}`,
});
const ARTIFACT = "; artifact err: ";
const IS_ARTIFACT = "unsupported image-specific operation on artifact";
const MIRRORS = "(Mirrors also failed: [";
const NEXT_MIRROR = /\](?:\s|\\+n)*\[(?=[\w.-]+[:/])/;

/** The failures that one message about a pull joins, in the order of trying. Empty when it joins none. */
export function pullAttempts(text: string): string[] {
  const isList = IS_LIST.test(text);
  const hasArtifact = text.includes(ARTIFACT) && /\bimage err: /.test(text);
  if (!isList && !hasArtifact && !text.includes(MIRRORS)) return [];
  const pulls = isList ? text.split(NEXT_PULL).filter((pull) => !/while pulling:\s*$/.test(pull)) : [text];
  return pulls.map(imageOrArtifact).flatMap(sources).slice(0, MAX_ATTEMPTS);
}

/** CRI-O tries a failed image again as an OCI artifact. That failure counts only if it is one. */
function imageOrArtifact(pull: string): string {
  const [image = "", artifact] = pull.split(ARTIFACT);
  return artifact && image.includes(IS_ARTIFACT) ? artifact : image;
}

/** Each mirror's failure, then that of the registry in the image's name. Each starts with its own reference. */
function sources(pull: string): string[] {
  const [mirrors, primary] = pull.split(MIRRORS)[1]?.split("]): ") ?? [];
  if (!mirrors || !primary) return [pull];
  return [...mirrors.split(NEXT_MIRROR), primary].map((source) => `docker://${source}`);
}
