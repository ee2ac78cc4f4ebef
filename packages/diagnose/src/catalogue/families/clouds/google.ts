import { googleCloudFacts } from "../../../culprit/google-cloud.js";
import { pattern } from "../../../patterns.js";
import { rule } from "../../built-in-rule.js";
import { googleCodes, googleSays, OF_STATE, ownCodes } from "./codes.js";

const read = googleCloudFacts;
const RESOURCE = { read, culprit: "{resource}" };
const PERMISSION = /[a-z]{2,40}\.[a-zA-Z]{2,60}\.[a-zA-Z]{2,60}/;
const NAMED = /\\?['"]projects\/[^\s'"]{1,300}['"]/;

// Google answers 403 for all of these, so they come before a missing permission.
const refusals = [
  rule("CloudServiceNotEnabled", {
    match: [
      /API has not been used in project \S{1,40} before or it is disabled|API \[[\w.-]{1,80}\] not enabled on project/,
      ...googleSays(/accessNotConfigured|SERVICE_DISABLED/),
    ],
    read,
    culprit: "{api} {project} | {project}",
    hint: "Run `gcloud services enable {api|API} --project {project|PROJECT}`, and give it a few minutes. If that is not your project, set the quota project.",
  }),
  rule("CloudSettingWrong", {
    match: /API requires a quota project, which is not set/,
    culprit: "Google Cloud quota project",
    hint: "Run `gcloud auth application-default set-quota-project PROJECT`. In Terraform, set user_project_override and billing_project.",
  }),
  rule("CloudBillingDisabled", {
    match: [
      /[Bb]illing account for (?:the owning )?project (?:\S{1,40} )?is (?:not found|disabled|not open)/,
      /API method requires billing to be enabled|Billing must be enabled for activation/,
      ...googleSays(/BILLING_DISABLED|[Bb]illing (?:is disabled|has not been enabled)/),
    ],
    read,
    culprit: "Google Cloud billing",
    hint: "Link an open billing account to the project: `gcloud billing projects link`.",
  }),
  rule("CloudPolicyDenied", {
    match: [
      /Constraint `?constraints\/[\w.]{1,100}`? violated|violates constraint '?constraints\/[\w.]{1,100}/,
      /Request is prohibited by organization's policy|Key creation is not allowed on this service account/,
    ],
    read,
    culprit: "{policy}",
    hint: "An organization policy or a VPC Service Controls perimeter forbids this, whatever roles the caller has. Meet it, or ask its owner for an exception.",
  }),
  rule("CloudThrottled", {
    match: [
      /Quota exceeded for quota (?:metric|group) .{1,200} per (?:minute|second|100 seconds)/,
      /Exceeded rate limits: too many|Resource has been exhausted \(e\.g\. check quota\)/,
      ...googleSays(/(?:userR|r)ateLimitExceeded|RATE_LIMIT_EXCEEDED|Rate Limit Exceeded/),
    ],
    read,
    culprit: "{api} {quota} | {quota}",
    hint: "Try again with backoff, make fewer calls at once, or ask for a higher rate on the project's Quotas page.",
  }),
  rule("CloudCapacityUnavailable", {
    match: [
      /does not have enough resources available to fulfill the request|VM instance is currently unavailable in the/,
      ownCodes("ZONE_RESOURCE_POOL_EXHAUSTED(?:_WITH_DETAILS)?", "GCE_STOCKOUT"),
    ],
    read,
    culprit: "Google Cloud {location}",
    hint: "The zone has none of that type free for now. Try again later, or use another zone or machine type.",
  }),
  rule("CloudSubnetFull", {
    match: [ownCodes("IP_SPACE_EXHAUSTED"), pattern`IP space of ${NAMED} is exhausted`],
    ...RESOURCE,
    hint: "Widen the subnet's range or add a secondary one, or free some of its addresses.",
  }),
  rule("CloudQuotaExceeded", {
    match: [
      /Quota \\?'[A-Z\d_]{1,80}\\?' exceeded|Insufficient (?:regional|project) quota to satisfy request/,
      /Quota exceeded for quota (?:metric|group) /,
      ...googleSays(/quotaExceeded|QUOTA_EXCEEDED|403 Quota exceeded: /),
    ],
    read,
    culprit: "{quota} {location} | {quota}",
    hint: "Remove what is not in use, or ask for more of {quota|it} on the project's Quotas page. A daily quota starts again at midnight, Pacific time.",
  }),
  rule("CloudThrottled", {
    match: googleCodes(/429/, /RESOURCE_EXHAUSTED/, /ResourceExhausted|TooManyRequests/),
    read,
    culprit: "{quota}",
    hint: "A rate or a quota of the project is used up. Try again with backoff; if it lasts, see which on the Quotas page.",
  }),
  rule("CloudAccessDenied", {
    match: /Request had insufficient authentication scopes|ACCESS_TOKEN_SCOPE_INSUFFICIENT(?=\W)/,
    culprit: "Google Cloud access scopes",
    hint: "No role helps: the token lacks the OAuth scope. Give the VM or node pool the cloud-platform scope, or log in with it.",
  }),
  rule("CloudAccessDenied", {
    match: [
      ...googleCodes(/403/, /PERMISSION_DENIED/, /PermissionDenied|Forbidden/),
      pattern`Permission \\?['"]?${PERMISSION}\\?['"]? denied|Required \\?['"]${PERMISSION}\\?['"] permission`,
      pattern`does not have ${PERMISSION} (?:access|permission)`,
      /\] does not have permission to access .{1,300} \(or it may not exist\)/,
    ],
    read,
    // Only some tools name the caller.
    culprit: "{action} | {resource}",
    hint: "Grant {principal|the caller} a role that has {action|the permission}, and check the resource's name, as a missing one is denied too. `gcloud auth list` shows the account.",
  }),
];

/** What Google Cloud answers. A bare gRPC status is not enough, as any server may give one. */
export const googleAnswers = [
  ...refusals,
  rule("CloudOperationInProgress", {
    match: [
      pattern`The resource ${NAMED} is not ready`,
      /another operation was already in progress|Cluster is running incompatible operation/,
      /There were concurrent policy changes/,
      ...googleSays(/operationInProgress|resourceNotReady|Operation \S{1,80} is currently \w+ing/),
    ],
    ...RESOURCE,
    hint: "Wait for the other operation to end, and try again. Keep two changes to one resource from running at once.",
  }),
  rule("CloudResourceInUse", {
    match: [
      pattern`resource ${NAMED} is already being used by`,
      ...googleSays(/resourceInUseByAnotherResource/),
    ],
    ...RESOURCE,
    hint: "Detach or delete the resource that uses it first.",
  }),
  rule("CloudResourceExists", {
    match: [
      pattern`The resource ${NAMED} already exists`,
      ...googleSays(/[Aa]lready ?[Ee]xists|ALREADY_EXISTS|you already own it|bucket name is not available/),
    ],
    ...RESOURCE,
    hint: "Import the one that exists, delete it, or choose another name. Some names stay taken for days after a deletion.",
  }),
  rule("CloudResourceNotFound", {
    match: [...googleCodes(/404/, /NOT_FOUND/, /NotFound/), pattern`The resource ${NAMED} was not found`],
    ...RESOURCE,
    hint: "Check its name, and the project and the region or zone: `gcloud config list`.",
  }),
  rule("CloudResourceNotReady", {
    match: googleSays(/failedPrecondition|FAILED_PRECONDITION/),
    ...RESOURCE,
    hint: "The state of the resource or the project does not allow this yet. Meet the condition that the message names, and try again.",
  }),
  rule("CloudRequestInvalid", {
    match: [
      ...googleCodes(/400/, /INVALID_ARGUMENT/, /InvalidArgument|BadRequest/),
      /Invalid value for field \\?'resource\./,
    ],
    unless: OF_STATE,
    hint: "Google Cloud refused the request as it is written. Correct what the message names.",
  }),
  rule("CloudServiceError", {
    match: [
      ...googleCodes(/50[0234]/, /INTERNAL|UNAVAILABLE/, /InternalServerError/),
      /ServiceUnavailable: 503 The service is currently unavailable/,
    ],
    // Cloud Run and Cloud Functions report the user's own crash so.
    unless: /user-provided container|[Cc]ontainer failed to start|user code|Build failed/,
    hint: "The fault is on the service's side. Try again with backoff, and look at Google Cloud's Service Health if it lasts.",
  }),
];
