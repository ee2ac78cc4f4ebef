import { fingerprint, rootCause, summarize } from "@failform/error-envelope";
import { describe, expect, test } from "vitest";
import { serviceFailures } from "../src/failures/services.js";
import { explain, recognise } from "../src/index.js";
import { why, wordings } from "./support.js";

const ID = "0a1b2c3d-0000-4000-8000-000000000001";
const KEY = `arn:aws:kms:eu-north-1:000000000000:key/${ID}`;

const cli = (code, operation, words) =>
  `An error occurred (${code}) when calling the ${operation} operation: ${words}`;
const go = (code, operation, words) =>
  `Error: reading the stack: operation error SSM: ${operation}, https response error StatusCode: 400, RequestID: ${ID}, api error ${code}: ${words}`;
const java = (code, words) =>
  `com.amazonaws.AmazonServiceException: ${words} (Service: AWSKMS; Status Code: 400; Error Code: ${code}; Request ID: ${ID})`;
const thrown = (name, message, fields = {}) => Object.assign(new Error(message), { name, ...fields });
const denial = (session, action = "kms:Decrypt", role = "runner") =>
  `User: arn:aws:sts::000000000000:assumed-role/${role}/${session} is not authorized to perform: ${action} on resource: ${KEY}`;
const causesIn = (failures) =>
  new Set(failures.map((each) => fingerprint(typeof each === "string" ? explain(each) : recognise(each))))
    .size;

describe("denied access", () => {
  test("AWS: the summary has the action, the resource and the policy that denies", () => {
    const words = `${denial("nightly")} with an explicit deny in a service control policy`;
    const envelope = explain(cli("AccessDeniedException", "GetParameter", words));
    expect(summarize(envelope)).toContain(
      `kms:Decrypt on ${KEY} as role/runner: explicit deny in a service control policy`,
    );
    expect(rootCause(envelope)).toMatchObject({
      name: "CloudAccessDenied",
      fault: "user",
      retryable: false,
      hint: expect.stringContaining("in a service control policy that denies kms:Decrypt"),
      details: { operation: "GetParameter", action: "kms:Decrypt", resource: KEY, principal: "role/runner" },
    });
  });

  test("AWS: one missing permission is one cause in every SDK and session", () => {
    const same = [
      cli("AccessDeniedException", "GetParameter", denial("run-1")),
      go("AccessDeniedException", "GetParameters", denial("i-0a1b2c3d")),
      java("AccessDeniedException", denial("ferry")),
      thrown("AccessDeniedException", denial("lambda")),
    ];
    expect(causesIn(same)).toBe(1);
    expect(causesIn([...same, denial("a", "kms:Encrypt"), denial("a", "kms:Decrypt", "backup")])).toBe(3);
  });

  test("AWS: where no action is named, the tool's words stay the root and the hint is general", () => {
    const words = cli("AccessDenied", "PutObject", "Access Denied");
    expect(why(words)).toMatchObject({
      message: words,
      culprit: "AWS PutObject",
      hint: expect.stringContaining("Allow the action on the resource to the caller"),
    });
  });

  test("Google Cloud: gcloud and Terraform give one cause", () => {
    const words = "Permission 'run.services.get' denied on resource 'namespaces/harbour/services/pier'.";
    const gcloud = `ERROR: (gcloud.run.services.describe) PERMISSION_DENIED: ${words} This command is authenticated as ferry@harbour.example which is the active account`;
    expect(causesIn([gcloud, `Error: googleapi: Error 403: ${words}, forbidden`])).toBe(1);
    expect(why(gcloud).details).toMatchObject({
      action: "run.services.get",
      resource: "namespaces/harbour/services/pier",
      principal: "ferry@harbour.example",
    });
  });

  test("Azure: the summary has the action and the end of the scope", () => {
    const action = "Microsoft.ContainerService/managedClusters/listClusterUserCredential/action";
    const resource = "resourceGroups/rg-lantern/providers/Microsoft.ContainerService/managedClusters/pier";
    const envelope = explain(
      `ERROR: (AuthorizationFailed) The client '${ID}' with object id '${ID}' does not have authorization to perform action '${action}' over scope '/subscriptions/${ID}/${resource}' or the scope is invalid.`,
    );
    expect(summarize(envelope)).toContain(`${action} over ${resource}`);
    expect(rootCause(envelope).details).toMatchObject({ principal: ID, action, resource });
  });
});

test.each([
  [cli("Throttling", "DescribeStacks", "Rate exceeded"), "AWS DescribeStacks", true],
  [cli("ExpiredToken", "ListBuckets", "The provided token has expired."), "AWS credentials", false],
  [cli("VpcLimitExceeded", "CreateVpc", "No more VPCs."), "AWS CreateVpc VpcLimitExceeded", false],
  [cli("DBInstanceNotFound", "DescribeDBInstances", "DBInstance kiln-db not found."), "kiln-db", false],
  [
    cli("DependencyViolation", "DeleteVpc", "The vpc 'vpc-0a1b2c3d' has dependencies."),
    "vpc-0a1b2c3d",
    false,
  ],
  [go("InternalFailure", "GetParameter", "Unknown"), "AWS GetParameter", true],
  ["Error: Quota 'CPUS' exceeded.  Limit: 8.0 in region europe-north1.", "CPUS europe-north1", false],
  ["ERROR: The subscription is not registered to use namespace 'Microsoft.App'.", "Microsoft.App", false],
  ["ERROR:  permission denied for materialized view totals", "totals", false],
  ['ERROR:  could not obtain lock on relation "orders"', "orders", true],
  ['ERROR:  replication slot "ferry" is active for PID 812', "ferry", true],
  ["ERROR 1142 (42000): SELECT command denied to user 'ferry'@'%' for table 'orders'", "SELECT ferry", false],
  ["error from cache.example:6380: CLUSTERDOWN The cluster is down", "cache.example:6380", true],
  [
    "E11000 duplicate key error collection: shop.orders index: ref_1 dup key: { ref: 7 }",
    "shop.orders ref_1",
    false,
  ],
  ["Error while fetching metadata with correlation id 7 : {till=LEADER_NOT_AVAILABLE}", "till", true],
  ["ERROR Not authorized to access group: till", "till", false],
])("names the culprit of %s, and says whether to retry", (text, culprit, retryable) => {
  expect(why(text)).toMatchObject({ culprit, retryable, fault: expect.any(String) });
});

test.each([
  [
    `CREATE_FAILED AWS::Lambda::Function Pier Resource handler returned message: "The runtime is too old." (RequestToken: ${ID}, HandlerErrorCode: InvalidRequest)`,
    "CLOUD_REQUEST_INVALID",
  ],
  [
    "(QuotaExceeded) No cores are left.\nCode: QuotaExceeded\nMessage: No cores are left.",
    "CLOUD_QUOTA_EXCEEDED",
  ],
  [
    "╷\n│ Error: creating S3 Bucket (lantern): operation error S3: CreateBucket, https response error StatusCode: 403, RequestID: 7Q0K, HostID: abc=, AccessDenied: \n│ \n│   with aws_s3_bucket.logs,\n╵",
    "CLOUD_ACCESS_DENIED",
  ],
])("knows whose code it is when a format has read the message out of: %s", (text, code) => {
  expect(why(text).code).toBe(code);
});

test("a throttled call is one cause for the CLI and Terraform", () => {
  const texts = [
    cli("Throttling", "GetParameter", "Rate exceeded"),
    go("ThrottlingException", "GetParameter", "Rate exceeded"),
  ];
  expect(causesIn(texts)).toBe(1);
  expect(causesIn([...texts, cli("Throttling", "DescribeStacks", "Rate exceeded")])).toBe(2);
});

test("a broker that is down is one cause for Kafka's clients and any other", () => {
  const texts = [
    "ERROR Connection to node -1 (broker-1.example/192.0.2.60:9092) could not be established.",
    "dial tcp broker-1.example:9092: connect: connection refused",
  ];
  expect(causesIn(texts)).toBe(1);
});

test("the service's sentence is the root, without the request's ids", () => {
  expect(why(go("ValidationException", "GetParameter", "The name is too long")).message).toBe(
    "ValidationException: The name is too long",
  );
});

test("an SDK's error object is known by its name alone", () => {
  const root = rootCause(recognise(thrown("ProvisionedThroughputExceededException", "Slow down")));
  expect(root).toMatchObject({ code: "CLOUD_THROTTLED", retryable: true });
});

test("a network failure inside a cloud's error stays a network cause", () => {
  const words = cli(
    "InvalidParameterValue",
    "CreateHook",
    "dial tcp hooks.example:443: connect: connection refused",
  );
  expect(why(words)).toMatchObject({ code: "ECONNREFUSED", culprit: "hooks.example:443" });
});

test("a hint never shows a placeholder, and a second pass changes nothing", () => {
  const ours = wordings.filter(({ name }) => Object.hasOwn(serviceFailures, name));
  expect(ours.length).toBeGreaterThan(100);
  for (const { text } of ours) {
    const envelope = recognise(new Error(text));
    expect(rootCause(envelope).hint, text).not.toMatch(/[{}]/);
    expect(recognise(envelope), text).toEqual(envelope);
  }
});
