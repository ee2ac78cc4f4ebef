import { azureFacts } from "../../../culprit/azure.js";
import { rule } from "../../built-in-rule.js";
import { azureCodes, OF_STATE, ownCodes } from "./codes.js";

const read = azureFacts;
const RESOURCE = { read, culprit: "{resource}" };

const refusals = [
  rule("CloudAccessDenied", {
    match: /does not have (?:authorization|permission) to perform action(?:\(s\))? \\?'[Mm]icrosoft\./,
    read,
    message: "no authorization to perform {action} over {resource}",
    culprit: "{principal} {action} | {action}",
    hint: "Assign {principal|the caller} a role that has {action|the action} at that scope (`az role assignment create`), then log in again. It can take minutes to apply.",
  }),
  rule("CloudAccessDenied", {
    match: [
      ...azureCodes(/(?:Linked)?AuthorizationFailed/),
      ownCodes("AuthorizationPermissionMismatch", "ForbiddenByRbac", "Authorization_RequestDenied"),
      /not authorized to perform this operation using this permission|Caller is not authorized to perform action on resource/,
      /does not have (?:secrets|keys|certificates) \w{1,20} permission on key vault/,
      /Insufficient privileges to complete the operation/,
    ],
    ...RESOURCE,
    hint: "Give the caller a role or permission for this. Owner and Contributor do not cover the data in storage or a key vault, nor Microsoft Graph.",
  }),
  rule("CloudPolicyDenied", {
    match: [
      ownCodes("RequestDisallowedBy(?:Policy|Azure)"),
      /Resource \\?'[^']{1,200}' was disallowed by (?:policy|Azure)/,
    ],
    read,
    culprit: "{policy} | {resource}",
    hint: "An Azure Policy assignment forbids this, whatever roles the caller has. Meet it, or ask its owner for an exemption.",
  }),
  rule("CloudPolicyDenied", {
    match: [ownCodes("ScopeLocked"), /because following scope\(s\) are locked/],
    ...RESOURCE,
    hint: "A management lock protects it. `az lock list` shows the lock, which its owner must remove first.",
  }),
  rule("CloudServiceNotEnabled", {
    match: [ownCodes("MissingSubscriptionRegistration"), /subscription is not registered to use namespace/],
    read,
    culprit: "{provider}",
    hint: "Run `az provider register --namespace {provider|NAMESPACE} --wait` in that subscription.",
  }),
  rule("CloudBillingDisabled", {
    match: [ownCodes("ReadOnlyDisabledSubscription"), /is disabled and therefore marked as read only/],
    culprit: "Azure billing",
    hint: "The subscription is disabled. Pay its bill or lift its spending limit, and enable it again.",
  }),
];

const shortages = [
  rule("CloudThrottled", {
    match: [
      ownCodes("(?:Subscription|Tenant|ResourceCollection)RequestsThrottled"),
      ...azureCodes(/TooManyRequests/),
      /Request rate is large\. More Request Units|The request is being throttled(?= as the limit|\.)/,
    ],
    culprit: "Azure requests",
    hint: "Wait as long as the answer's Retry-After says, and make fewer calls at once.",
  }),
  rule("CloudQuotaExceeded", {
    match: [
      /results in exceeding approved [\w -]{1,80} quota|Operation cannot be completed without additional quota/,
      ownCodes("PublicIPCountLimitReached", "ErrCode_InsufficientVCPUQuota", "SubscriptionIsOverQuotaForSku"),
      ...azureCodes(/\w{0,40}QuotaExceeded|InsufficientQuota/),
    ],
    read,
    culprit: "{quota} {location} | {quota}",
    hint: "Remove what is not in use, use another region or size, or ask for more on the subscription's Quotas page. `az vm list-usage` shows the cores in use.",
  }),
  rule("CloudOfferUnavailable", {
    match: [
      ownCodes("SkuNotAvailable", "LocationNotAvailableForResourceType", "LocationIsOfferRestricted"),
      /Following SKUs have failed for Capacity Restrictions|is not allowed in your subscription in location/,
    ],
    read,
    culprit: "{size} {location} | {location}",
    hint: "This subscription cannot have that there. Choose another size, zone or region: `az vm list-skus --location {location|REGION} --all`.",
  }),
  rule("CloudCapacityUnavailable", {
    match: [
      ...azureCodes(/AllocationFailed/),
      ownCodes("ZonalAllocationFailed", "Overconstrained(?:Zonal)?AllocationRequest"),
      /do not have sufficient capacity for the requested VM size/,
    ],
    read,
    culprit: "Azure {size} | Azure capacity",
    hint: "Azure has none of that size free there for now. Try again later, or use another size, zone or region.",
  }),
  rule("CloudSubnetFull", {
    match: [ownCodes("SubnetIsFull"), /with address prefix \S{1,50} does not have enough capacity/],
    names: /Subnet (\S+) with address prefix/,
    hint: "Free some of the subnet's addresses, or use a larger one. Azure keeps five of each subnet for itself.",
  }),
];

/** What Azure Resource Manager and Azure's data services answer. */
export const azureAnswers = [
  ...refusals,
  ...shortages,
  rule("CloudOperationInProgress", {
    match: [
      ownCodes("AnotherOperationInProgress", "DeploymentActive", "ReferencedResourceNotProvisioned"),
      ...azureCodes(/RetryableError|OperationPreempted|ResourceGroupBeingDeleted/),
      /Another operation on this or dependent resource is in progress|not allowed because there's an in.progress/,
    ],
    ...RESOURCE,
    hint: "Wait for the other operation to end, and try again. Keep two deployments to one resource from running at once.",
  }),
  rule("CloudResourceInUse", {
    match: [
      ownCodes(
        String.raw`InUse\w{1,40}CannotBe(?:Deleted|Updated)`,
        "PublicIPAddress(?:CannotBeDeleted|InUse)",
        "NicInUse",
      ),
      /is in use by \/subscriptions\/\S{1,500} and cannot be/,
    ],
    ...RESOURCE,
    hint: "Detach or delete the resource that the message names first.",
  }),
  rule("CloudResourceExists", {
    match: [
      ownCodes(
        "StorageAccountAlready(?:Taken|Exists)",
        "RoleAssignmentExists",
        "VaultAlreadyExists",
        "DnsRecordInUse",
      ),
      ...azureCodes(/\w{0,40}Already(?:Exists|InUse)/),
      /storage account named \w{1,30} is already taken|resource with the ID \\?"\/subscriptions\/\S{1,500} already exists/,
    ],
    ...RESOURCE,
    hint: "Import the one that exists, or choose another name. Names of storage accounts, vaults and registries are unique across Azure, and a deleted vault keeps its name until it is purged.",
  }),
  rule("CloudResourceNotFound", {
    match: [
      ...azureCodes(/\w{0,40}NotFound|InvalidResourceReference/),
      ownCodes("ResourceGroupNotFound", "ParentResourceNotFound"),
      /The specified (?:container|blob|share) does not exist\./,
      /Resource group \\?'[^']{1,90}' could not be found|under resource group \\?'[^']{1,90}' was not found/,
    ],
    ...RESOURCE,
    hint: "Check its name and resource group, and the subscription: `az account show`. In a template, make what needs it depend on it.",
  }),
  rule("CloudRequestInvalid", {
    match: [
      ...azureCodes(
        /Invalid(?:Parameter\w{0,10}|Template|RequestContent|RequestFormat|ResourceName|ApiVersionParameter)/,
      ),
      ...azureCodes(/BadRequest|PropertyChangeNotAllowed/),
      ownCodes(
        "AccountNameInvalid",
        "NoRegisteredProviderFound",
        "NetcfgInvalidSubnet",
        "LinkedInvalidPropertyId",
      ),
      /Deployment template validation failed: /,
    ],
    unless: OF_STATE,
    hint: "Azure refused the request as it is written. Correct what the message names.",
  }),
  rule("CloudServiceError", {
    match: azureCodes(
      /Internal(?:Server|Operation|Execution)?Error|ServiceUnavailable|GatewayTimeout|ServerTimeout/,
    ),
    hint: "The fault is on the service's side. Try again with backoff, and look at Azure Service Health if it lasts.",
  }),
];
