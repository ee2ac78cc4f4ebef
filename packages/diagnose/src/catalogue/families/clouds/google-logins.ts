import { rule } from "../../built-in-rule.js";
import { googleCodes } from "./codes.js";

const culprit = "Google Cloud credentials";

/** What goes wrong before Google Cloud knows who is asking. */
export const googleLogins = [
  rule("ClockSkewed", {
    match: /Invalid JWT: Token must be a short-lived token/,
    culprit: "the clock",
    hint: "The token's times are not near Google's. Check this machine's clock with `date -u`, and turn on NTP.",
  }),
  rule("CloudCredentialsExpired", {
    match: [
      /Reauthentication (?:failed\. |is needed)|reauth related error|Token has been expired or revoked/,
      /problem refreshing your current auth tokens: \(?'?invalid_grant(?!: Invalid JWT)/,
    ],
    culprit,
    hint: "Run `gcloud auth login`, or `gcloud auth application-default login` for Terraform and the SDKs. Give an unattended job a service account.",
  }),
  rule("CloudCredentialsRejected", {
    match: /given credential is rejected by the attribute condition/,
    culprit: "Google Cloud workload identity",
    hint: "The token's claims do not meet the workload identity provider's attribute condition. Compare them, such as the repository and the branch.",
  }),
  rule("CloudCredentialsMissing", {
    match: [
      /[Cc]ould not (?:find|load the) default credentials|Your default credentials were not found/,
      /Could not automatically determine credentials|Application Default Credentials are not available/,
      /You do not currently have an active account selected|Anonymous caller does not have/,
      /Request is missing required authentication credential/,
    ],
    culprit,
    hint: "Run `gcloud auth login` for gcloud, or `gcloud auth application-default login` for the SDKs; or set GOOGLE_APPLICATION_CREDENTIALS, or attach a service account.",
  }),
  rule("CloudCredentialsRejected", {
    match: [
      ...googleCodes(/401/, /UNAUTHENTICATED/, /Unauthenticated|Unauthorized/),
      /Request had invalid authentication credentials|Invalid JWT Signature\.|Invalid grant: account not found/,
    ],
    culprit,
    hint: "The token has expired, or the key or its service account was deleted. Log in again or use a new key. `gcloud auth list` shows the account.",
  }),
];
