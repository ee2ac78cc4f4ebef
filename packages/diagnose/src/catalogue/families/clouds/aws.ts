import { awsFacts } from "../../../culprit/aws.js";
import { pattern } from "../../../patterns.js";
import { rule } from "../../built-in-rule.js";
import { awsCodes, awsSays, OF_STATE, ownCodes, withStatus } from "./codes.js";

const CALL = { read: awsFacts, culprit: "AWS {operation}" };
const RESOURCE = { read: awsFacts, culprit: "{resource}" };
// One missing permission shows on every object that it is tried on.
const PERMISSION = {
  read: awsFacts,
  culprit: "{principal} {action} | {action} | AWS {operation} {resource} | AWS {operation}",
};
const NOT_AUTHORIZED = /not authorized to perform:? [\w-]{1,60}:[A-Z]\w{1,80}/;
const DENIED = "not authorized to perform {action} on {resource} as {principal}";
// What a family of codes starts with, as in `DBInstanceNotFound` and `InvalidVpcID.NotFound`.
const THING = /[\w.]{0,60}/;
// What is invalid here is a login or a resource's condition, and not a value in the request.
const NOT_A_VALUE = /Token|Grant|Client|Credential|Password|Instance|Cipher|Status|Operation|Attachment/;

const denials = [
  rule("CloudPolicyDenied", {
    match: /by the \w{1,30} (?:block public access setting|setting in S3 Block Public Access)/,
    read: awsFacts,
    culprit: "S3 Block Public Access",
    hint: "No permission overrides Block Public Access. If the bucket must be public, turn that off for it and for the account first.",
  }),
  rule("CloudAccessDenied", {
    match: /not authorized to (?:perform|access).{0,600} with an explicit deny/,
    ...PERMISSION,
    message: `${DENIED}: explicit deny in {policy}`,
    hint: "No Allow overrides a Deny. Find the statement in {policy|the policies} that denies {action|the action}, and meet its condition or have its owner change it.",
  }),
  rule("CloudAccessDenied", {
    match: /[Nn]ot authorized to perform:? sts:(?:AssumeRole\w{0,20}|TagSession)/,
    read: awsFacts,
    culprit: "{principal} {action} {resource} | {action}",
    message: DENIED,
    hint: "Check the role's ARN, and that its trust policy allows {action} to this caller, with conditions that match (sub, aud, external id). A caller in IAM may need the permission too.",
  }),
  rule("CloudAccessDenied", {
    match: /not authorized to perform.{0,600} because no (?!identity)[\w -]{1,40} allows/,
    ...PERMISSION,
    message: `${DENIED}: no {policy} allows it`,
    hint: "Allow {action|the action} in the {policy|policy that it names}. The caller's own policies are not enough.",
  }),
  rule("CloudAccessDenied", {
    match: [
      NOT_AUTHORIZED,
      ...awsCodes(
        /(?:KMS\.?)?AccessDenied|UnauthorizedOperation|AuthorizationError|AllAccessDisabled|Forbidden|403/,
      ),
      /AccessDenied: Access Denied|(?:Amazon)?S3Exception: (?:Access Denied|Forbidden)|Access Denied \(Service: /,
      /UnauthorizedOperation: You are not authorized/,
      withStatus(/403/),
    ],
    // Some services answer 403 for a quota, or to an account that has not subscribed.
    unless: /(?:Limit|Quota)Exceeded|OptInRequired|SubscriptionRequired|Rate exceeded/,
    ...PERMISSION,
    message: DENIED,
    hint: "Allow {action|the action} on {resource|the resource} to {principal|the caller} in IAM, and check the resource's own policy.",
  }),
];

const shortages = [
  // These come with the code of a throttle, but no backoff outlasts them.
  rule("CloudQuotaExceeded", {
    match: /Daily message quota exceeded|Too many tokens per day/,
    ...CALL,
    hint: "The account has used what it may in 24 hours. Wait for that to pass, or ask for more in Service Quotas.",
  }),
  rule("CloudThrottled", {
    match: [
      ...awsCodes(
        pattern`${THING}(?:Throttl(?:ing|ed)|RateLimitExceeded)|(?:Bandwidth|Request|Throughput)LimitExceeded|TooManyRequests|429`,
      ),
      ownCodes("ThrottlingException", "ProvisionedThroughputExceededException", "RequestLimitExceeded"),
      /(?<=operation(?: \([^)]{1,30}\))?: |(?:Exception|Throttling): |message: ")Rate exceeded/,
      /Rate exceeded \(Service: |Attempt limit exceeded, please try after some time/,
      withStatus(/429/),
      /Please reduce your request rate/,
      ...awsCodes(/SlowDown/),
    ],
    ...CALL,
    hint: "Try again with backoff (AWS_RETRY_MODE=adaptive, a higher AWS_MAX_ATTEMPTS), make fewer calls at once, or ask for a higher rate.",
  }),
  rule("CloudSubnetFull", {
    match: [
      ownCodes("InsufficientFreeAddressesInSubnet"),
      /not (?:have )?enough free addresses (?:in subnet|to satisfy)/,
    ],
    ...RESOURCE,
    hint: "Remove network interfaces that are not in use, or use another subnet or a larger one.",
  }),
  rule("CloudCapacityUnavailable", {
    match: [
      ...awsCodes(/Insufficient\w{0,40}Capacity|UnfulfillableCapacity|OutOfCapacity/),
      ownCodes("InsufficientInstanceCapacity"),
      /currently do not have sufficient \S{1,40} capacity|no Spot capacity available|Capacity is unavailable at this time/,
    ],
    read: awsFacts,
    names: /sufficient (\w{1,20}\.[\w-]{1,20}) capacity/,
    culprit: "AWS {name} | AWS {operation}",
    hint: "AWS has none of that type free in the zone for now. Try again later, or allow other zones or instance types.",
  }),
  rule("CloudQuotaExceeded", {
    match: [
      ...awsCodes(
        pattern`${THING}(?:Limit|Quota)Exceeded|MaxSpotInstanceCountExceeded`,
        /TooMany(?!Request|Failed|Updates|\w{0,40}InProgress)\w{1,60}/,
      ),
      ownCodes(
        "ServiceQuotaExceededException",
        "(?:Vcpu|Vpc|Address|Instance|NatGateway|Volume)LimitExceeded",
      ),
      /requested more vCPU capacity than your current vCPU limit/,
      /The maximum number of (?:VPCs|addresses|internet gateways|VPC endpoints|rules per security group) has been reached/,
      ...awsSays(/maximum number of (?!attempts|retries|concurrent)[\w ]{1,60} (?:has been )?reached/),
    ],
    // A limit on changes at one time lifts by itself.
    unless: /simultaneously/,
    read: awsFacts,
    culprit: "AWS {operation} {errorCode} | AWS {errorCode}",
    hint: "Remove what is not in use, or ask for more in Service Quotas. Most quotas are for one region, and some cannot be raised.",
  }),
  rule("CloudServiceNotEnabled", {
    match: [...awsCodes(/SubscriptionRequired/), ownCodes("OptInRequired")],
    ...CALL,
    hint: "Subscribe the account to the service or the Marketplace product, or enable the region.",
  }),
];

const states = [
  rule("CloudStackStuck", {
    match:
      /is in (?:ROLLBACK_COMPLETE|(?:UPDATE_)?ROLLBACK_FAILED|DELETE_FAILED) state and can ?not be updated/,
    read: awsFacts,
    names: /:stack\/([\w-]+)/,
    hint: "`aws cloudformation describe-stack-events` says what failed. Continue the rollback of an UPDATE_ROLLBACK_FAILED stack; in the other states, delete it and create it again.",
  }),
  rule("CloudNothingToUpdate", {
    match: awsSays(/No updates are to be performed/),
    ...CALL,
    hint: "The stack already matches the template. `aws cloudformation deploy --no-fail-on-empty-changeset` takes that as success.",
  }),
  rule("CloudOperationInProgress", {
    match: [
      ...awsCodes(
        pattern`${THING}(?:InProgress|Concurrent(?:Modification|Update|Operation))|OperationAborted`,
      ),
      ownCodes("PriorRequestNotComplete"),
      /is in [A-Z_]{1,50}_IN_PROGRESS state and can ?not be|An update is in progress for resource/,
      /conflicting conditional operation is currently in progress/,
      /ResourceInUseException\W.{0,200} is being (?:created|updated)|currently in the following state: '?Pending/,
      /Subscriber limit exceeded: .{0,200}simultaneously/,
      /HandlerErrorCode: ResourceConflict\)/,
      ...awsSays(/(?:update|operation) (?:\S{1,40} )?(?:is )?(?:already |currently )?in progress/),
    ],
    read: awsFacts,
    culprit: "{resource} | AWS {operation}",
    hint: "Wait for the other change to end, and try again. Keep two deploys from running at once.",
  }),
  rule("CloudResourceExists", {
    match: /secret with this name is already scheduled for deletion/,
    ...RESOURCE,
    hint: "A deleted secret keeps its name for up to 30 days. Restore it, delete it with --force-delete-without-recovery, or choose another name.",
  }),
  rule("CloudResourceExists", {
    match: [/InvalidSubnet\.Conflict/, /The CIDR \S{1,50} conflicts with another subnet/],
    read: awsFacts,
    names: /The CIDR '?([\da-f.:/]+)/,
    hint: "Another subnet of the VPC has some of these addresses. Choose a free range, or import that subnet.",
  }),
  rule("CloudResourceExists", {
    match: [
      ...awsCodes(pattern`${THING}(?:AlreadyExists?|\.Duplicate)|ResourceExists|Duplicate\w{1,40}Name`),
      ...awsSays(/already exists?/),
      ownCodes(
        "EntityAlreadyExists",
        "BucketAlready(?:Exists|OwnedByYou)",
        String.raw`Invalid\w{1,40}\.Duplicate`,
      ),
      /AWS::\w{1,40}::\w{1,60}\b.{0,300} already exists/,
      /ResourceInUseException: .{0,200}already exists/,
    ],
    ...RESOURCE,
    hint: "Import the one that exists, delete it, or choose another name. A bucket's name must be unique across all accounts.",
  }),
  rule("CloudResourceInUse", {
    match: [
      ...awsCodes(pattern`${THING}(?<!Not)InUse|DeleteConflict|RepositoryNotEmpty`),
      ownCodes("DependencyViolation", "BucketNotEmpty"),
    ],
    ...RESOURCE,
    hint: "Something still uses it, or is inside it. Detach or delete that first, or wait if it is being deleted.",
  }),
  rule("CloudResourceNotReady", {
    match: [
      ...awsCodes(/Invalid\w{0,40}State|Incorrect\w{0,20}State|\w{1,40}NotReady|NotStabilized/),
      ownCodes("IncorrectInstanceState", "InvalidDB(?:Instance|Cluster)State(?:Fault)?"),
    ],
    ...RESOURCE,
    hint: "Look at the resource's state. Wait if it is changing, and otherwise start or stop it as the call needs.",
  }),
  rule("CloudResourceNotFound", {
    match: [
      ...awsCodes(pattern`${THING}(?:NotFound|DoesNotExist|NonExistentQueue)|NoSuch\w{1,60}|404`),
      ...awsSays(/Stack (?:with id )?\S{1,200} does not exist/),
      ownCodes("NoSuch(?:Bucket|Key|Entity|HostedZone)", String.raw`Invalid\w{1,40}\.NotFound`),
      /ResourceNotFoundException: Requested resource not found|Secrets Manager can't find the specified secret/,
      /(?:Amazon)?S3Exception: The specified (?:key|bucket) does not exist/,
      withStatus(/404/),
    ],
    ...RESOURCE,
    hint: "Check its name, and that the region and the account are the ones that hold it: `aws configure list`, `aws sts get-caller-identity`.",
  }),
];

/** What AWS answers, by the families of its error codes. */
export const awsAnswers = [
  ...denials,
  ...shortages,
  ...states,
  rule("CloudRequestInvalid", {
    match: [
      ...awsCodes(
        pattern`Validation|BadRequest|Invalid(?!\w{0,40}${NOT_A_VALUE})\w{1,60}(?:\.Range)?`,
        pattern`Missing(?:Required)?Parameter|${THING}Malformed(?:Policy(?:Document)?|XML)?|InsufficientCapabilities`,
        /Unsupported|ParamValidation|NotUpdatable/,
      ),
      ownCodes(
        "InvalidParameter(?:Value|Combination)",
        "MalformedPolicy(?:Document)?",
        "ParamValidationError",
      ),
    ],
    unless: OF_STATE,
    read: awsFacts,
    hint: "AWS refused the request as it is written. Correct the value that the message names.",
  }),
  rule("CloudServiceError", {
    match: [
      ...awsCodes(
        /Internal(?:Server|Service)?(?:Error|Failure)?|Service(?:Unavailable|Failure|InternalError)|50[0234]/,
      ),
      withStatus(/50[0234]/),
      /https response error StatusCode: 50[0234]/,
    ],
    // CloudFormation's code for a handler that crashed, which it counts as final.
    unless: /^(?!.*Status Code: 5).*HandlerErrorCode: InternalFailure/,
    ...CALL,
    hint: "The fault is on the service's side. Try again with backoff, and look at the AWS Health Dashboard if it lasts.",
  }),
];
