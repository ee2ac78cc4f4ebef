import { awsFacts } from "../../../culprit/aws.js";
import { azureFacts } from "../../../culprit/azure.js";
import { rule } from "../../built-in-rule.js";
import { googleSays, ownCodes } from "./codes.js";

const IF_NEW = "If it was just made, it may not have spread yet: try again in a minute.";

/** A cloud says the same of an identity that is wrong as of one that is seconds old, so these leave retrying open. */
export const identities = [
  rule("CloudIdentityUnusable", {
    match: [
      /role defined for the function cannot be assumed by Lambda|ECS was unable to assume the role/,
      /provided execution role does not have permissions to call/,
    ],
    read: awsFacts,
    hint: `Check the role's ARN, its permissions, and that its trust policy names the service. ${IF_NEW}`,
  }),
  rule("CloudIdentityUnusable", {
    match: [
      /Invalid IAM Instance Profile (?:name|ARN)|Invalid principal in policy/,
      /Policy contains a statement with one or more invalid principals/,
    ],
    read: awsFacts,
    hint: `Check that the instance profile, role or user exists, under that very name or ARN. ${IF_NEW}`,
  }),
  rule("CloudIdentityUnusable", {
    match: [ownCodes("PrincipalNotFound"), /Principal \S{1,60} does not exist in the directory/],
    read: azureFacts,
    hint: `Check that this is the principal's object id, and not its application id. ${IF_NEW}`,
  }),
  rule("CloudIdentityUnusable", {
    match: googleSays(/Service account \S{1,200} does not exist/),
    hint: `Check the service account's address. ${IF_NEW}`,
  }),
];
