import { pattern } from "../../patterns.js";
import { rule } from "../built-in-rule.js";
import { PUSHING } from "../wordings.js";

const DENIED = /denied|unauthorized|forbidden|insufficient_scope|authentication required/i;

/** What a registry refuses of a push. An outage of the registry is the same as for a pull. */
export const imagePushes = [
  rule("ImageTagImmutable", {
    match: [
      /cannot be overwritten because the (?:repository|tag) is immutable|configured as immutable/,
      /repository has enabled tag immutability|ImageTagAlreadyExistsException/,
    ],
    hint: "The registry does not let a tag move. Push under a new tag, or skip the push if an earlier run has made it.",
  }),
  rule("ImageRepositoryMissing", {
    match: /name unknown: The repository with name \S+ does not exist in the registry/,
    names: /with name '?([^\s']+)/,
    hint: "This registry does not make a repository on the first push. Create it, and check the account and region in the image's name.",
  }),
  rule("ImageNotBuilt", {
    match: /An image does not exist locally with the tag|(?<=^|: )tag does not exist: /,
    names: /(?:with the tag|does not exist): (\S+)/,
    hint: "Tag the image with the very name that is pushed. A buildx build keeps no local image without --load.",
  }),
  rule("ImagePushDenied", {
    match: pattern`${PUSHING}.{0,600}${DENIED}`,
    unless: /permission denied|quota/i,
    hint: "Log in to this registry as an account that may write, and check that the image's name starts with its registry and namespace.",
  }),
  // Docker prints the registry's answer to a push with nothing before it.
  rule("RegistryAccessDenied", {
    match: [
      /denied: (?:requested access to the resource is denied|permission_denied|installation not allowed)/,
      /unauthorized: (?:authentication required|unauthorized to access repository|access token has insufficient)/,
      /no basic auth credentials/,
    ],
    hint: "Log in to this registry as an account that may use the repository, and check the registry and namespace in the image's name.",
  }),
];
