import { awsFacts } from "../../../culprit/aws.js";
import { rule } from "../../built-in-rule.js";
import { awsCodes, awsSays, ownCodes } from "./codes.js";

const CREDENTIALS = { read: awsFacts, culprit: "AWS credentials" };

/** What goes wrong before AWS knows who is asking. */
export const awsLogins = [
  rule("ClockSkewed", {
    match: [
      ownCodes("RequestTimeTooSkewed"),
      /Signature (?:expired|not yet current): \d{8}T\d{6}Z is/,
      /difference between the request time and the (?:current|server's) time is too large/,
    ],
    read: awsFacts,
    culprit: "the clock",
    hint: "This machine's clock is minutes away from the service's. Check `date -u` and `timedatectl`, and turn on NTP.",
  }),
  rule("CloudSettingWrong", {
    match: [
      /You must specify a region(?=\.)|Unable to load region from any of the providers|Invalid Configuration: Missing Region/,
      /MissingRegion: could not find region|(?<=^|Error: )Region is missing$|Missing region in config/,
      /Credential should be scoped to a valid region|the region '[\w-]{0,30}' is wrong; expecting/,
      ownCodes("PermanentRedirect", "IllegalLocationConstraintException", "BucketRegionError"),
    ],
    read: awsFacts,
    culprit: "AWS region",
    hint: "Set the region that the resource is in, with AWS_REGION, --region or the profile. `aws configure list` shows the one in use.",
  }),
  rule("CloudSettingWrong", {
    match: /The config profile \([^)]{0,100}\) could not be found|failed to get shared config profile/,
    names: /config profile(?: \(|, )([\w.@-]+)/,
    culprit: "AWS profile {name}",
    hint: "Correct AWS_PROFILE or --profile, or unset it to use the environment's credentials. `aws configure list-profiles` lists them.",
  }),
  rule("CloudCredentialsExpired", {
    match: [
      /The SSO session (?:associated with this profile )?has expired|Error when retrieving token from sso/,
      /Error loading SSO Token|cached SSO token is expired|Token is expired\. To refresh this SSO session/,
    ],
    ...CREDENTIALS,
    hint: "Run `aws sso login`, with --profile if you use one.",
  }),
  rule("CloudCredentialsExpired", {
    match: [
      ...awsCodes(/ExpiredToken|RequestExpired|TokenRefreshRequired/),
      /The provided token has expired\.|RequestExpired: Request has expired/,
      /security token included in the request is expired|reauthenticate using 'aws login'/,
    ],
    ...CREDENTIALS,
    hint: "Log in or assume the role again, and unset an old AWS_SESSION_TOKEN. For a long job, ask for a longer session.",
  }),
  rule("CloudCredentialsExpired", {
    match: /AccessDenied\W.{0,80}Request has expired/,
    read: awsFacts,
    culprit: "AWS presigned URL",
    hint: "The presigned URL is past its time. Sign a new one; no permission is missing.",
  }),
  rule("CloudCredentialsRejected", {
    match: [
      ownCodes("InvalidIdentityToken(?:Exception)?"),
      /No OpenIDConnect provider found in your account/,
    ],
    read: awsFacts,
    culprit: "AWS web identity",
    hint: "Check that the account has an IAM OIDC provider for the token's issuer, with the token's audience, and that AWS can reach the issuer.",
  }),
  rule("CloudCredentialsRejected", {
    match: [
      ...awsCodes(/InvalidSignature|IncompleteSignature/),
      ...awsSays(/The provided token is malformed/),
      ownCodes(
        "InvalidClientTokenId",
        "UnrecognizedClientException",
        "InvalidAccessKeyId",
        "SignatureDoesNotMatch",
      ),
      /security token included in the request is invalid|AWS was not able to validate the provided access credentials/,
      /MultiFactorAuthentication failed with invalid MFA/,
      /Access Key Id you provided does not exist|request signature we calculated does not match/,
    ],
    ...CREDENTIALS,
    hint: "The key, its secret, its session token or the MFA code is wrong or revoked, or is not valid in this region. `aws configure list` shows where each comes from.",
  }),
  rule("CloudCredentialsMissing", {
    match: {
      botocore: /Unable to locate credentials|Partial credentials found in/,
      go: /NoCredentialProviders: no valid providers|no EC2 IMDS role found/,
      terraform: /[Nn]o valid credential sources (?:for [\w ]{1,40} )?found/,
      javascript: /Could not load credentials from any providers|Missing credentials in config/,
      java: /Unable to load (?:AWS )?credentials from any (?:of the providers|provider) in the chain/,
      dotnet: /Unable to get IAM security credentials from EC2/,
      ruby: /unable to sign request without credentials set/,
    },
    ...CREDENTIALS,
    hint: "Set AWS_PROFILE or the AWS_ACCESS_KEY_ID variables, or give the machine, pod or CI job a role. `aws sts get-caller-identity` tests it.",
  }),
];
