import { fingerprint } from "@failform/error-envelope";
import { envelopeSchema } from "@failform/error-envelope/schema";
import { recording } from "@failform/test-support/recordings";
import { describe, expect, test } from "vitest";
import { diagnosePod } from "../src/index.js";

function waiting(reason, message) {
  const { pod } = recording("missing-image");
  pod.status.containerStatuses[0].state = { waiting: { reason, message } };
  return pod;
}

test("a pod that is well has no diagnosis, whatever its warnings", () => {
  const { pod, events } = recording("good-pod");
  expect(events.some(({ type }) => type === "Warning")).toBe(true);
  expect(diagnosePod(pod, events)).toBeNull();
  expect(diagnosePod({})).toBeNull();
});

test("a claim says why it is unbound though the scheduler last looked before it was made", () => {
  const { pod, events } = recording("missing-class");
  pod.status.conditions.find(({ type }) => type === "PodScheduled").message =
    '0/1 nodes are available: waiting for ephemeral volume controller to create the persistentvolumeclaim "data".';
  expect(diagnosePod(pod, events)).toMatchObject({ fault: "user", cause: { name: "StorageClassNotFound" } });
});

test("a pull is the same failure in either of its states", () => {
  const first = diagnosePod(recording("missing-image").pod);
  const { pod } = recording("backing-off");
  expect(pod.status.containerStatuses[0].state.waiting.reason).toBe("ImagePullBackOff");
  expect(diagnosePod(pod)).toMatchObject({ name: "ErrImagePull", message: first.message, retryable: false });
  expect(fingerprint(diagnosePod(pod))).toBe(fingerprint(first));
  expect(envelopeSchema.safeParse(first).success).toBe(true);
});

test("a back-off with no reason, as older kubelets word it, takes the reason from an event", () => {
  const { pod, events } = recording("backing-off");
  pod.status.containerStatuses[0].state.waiting.message = `Back-off pulling image "${pod.spec.containers[0].image}"`;
  expect(diagnosePod(pod, events)).toMatchObject({ retryable: false, cause: { name: "ImageNotFound" } });
  expect(diagnosePod(pod)).toMatchObject({ name: "ErrImagePull", retryable: true, cause: null });
});

test.for([
  ["pull QPS exceeded", "PullQpsExceeded"],
  ["dial tcp: lookup registry.example on 10.0.0.2:53: no such host", "RegistryNotResolved"],
  ["dial tcp 192.0.2.1:443: i/o timeout", "RegistryTimeout"],
  ["net/http: TLS handshake timeout", "RegistryTimeout"],
])("a pull that fails with %j may clear", ([words, cause]) => {
  const message = words.includes("QPS")
    ? words
    : `failed to pull and unpack image "registry.example/web:1": failed to resolve reference "registry.example/web:1": failed to do request: Head "https://registry.example/v2/web/manifests/1": ${words}`;
  expect(diagnosePod(waiting("ErrImagePull", message))).toMatchObject({
    name: "ErrImagePull",
    message,
    retryable: true,
    cause: { name: cause },
  });
});

test.for([
  ["CreateContainerError", "no command specified", "CreateContainerError"],
  ["RunContainerError", "failed to start container", "StartError"],
  ["SignatureValidationFailed", "Source image rejected: A signature was required", "ErrImagePull"],
])("a container that waits with %s is named", ([reason, message, name]) => {
  expect(diagnosePod(waiting(reason, message))).toMatchObject({ name, message });
});

test("a start that fails on a noexec mount is not put down to the command", () => {
  expect(diagnosePod(waiting("RunContainerError", "cannot remount with noexec set")).fault).toBeUndefined();
});

describe("CRI-O", () => {
  const image = recording("missing-image").pod.spec.containers[0].image;
  const unsigned = "Source image rejected: A signature was required, but no signature exists";
  const refused =
    "pinging container registry localhost:5000: dial tcp 127.0.0.1:5000: connect: connection refused";
  const rejected = `image pull failed for ${image} because the signature validation failed`;
  const away = `image pull failed for ${image} because the registry is unavailable`;

  test.for([
    ["SignatureValidationFailed", `${rejected}: ${unsigned}`, { retryable: false, fault: "user" }],
    ["SignatureValidationFailed", rejected, { retryable: false, fault: "user" }],
    ["SignatureValidationFailed", `${rejected}: ${refused}`, { retryable: true, fault: "infrastructure" }],
    ["RegistryUnavailable", `${away}: ${refused}`, { retryable: true, fault: "infrastructure" }],
    ["RegistryUnavailable", away, { retryable: true, fault: "infrastructure" }],
  ])("failing with %s: %s, is the same while the kubelet backs off", ([reason, message, facts]) => {
    const first = diagnosePod(waiting(reason, message));
    expect(first).toMatchObject({ name: "ErrImagePull", message, ...facts });
    expect(
      diagnosePod(waiting("ImagePullBackOff", `Back-off pulling image "${image}": ${reason}: ${message}`)),
    ).toEqual(first);
  });

  test.for([
    ["short name mode is enforcing, but image name web:1 returns ambiguous list", false, "user"],
    [
      'short-name "web:1" did not resolve to an alias and no unqualified-search registries are defined',
      false,
      "user",
    ],
    ["layer not known", true, "infrastructure"],
  ])("cannot inspect an image: %s", ([words, retryable, fault]) => {
    const message = `Failed to inspect image "": rpc error: code = Unknown desc = ${words}`;
    expect(diagnosePod(waiting("ImageInspectError", message))).toMatchObject({
      name: "ImageInspectError",
      phase: "pull",
      retryable,
      fault,
    });
  });

  test.for([
    "container create failed: executable file `nonesuch` not found in $PATH: No such file or directory",
    'container create failed: runc create failed: unable to start container process: exec: "nonesuch": executable file not found in $PATH',
  ])("misses the command as it creates the container: %s", (message) => {
    expect(diagnosePod(waiting("CreateContainerError", message))).toMatchObject({
      name: "StartError",
      retryable: false,
      fault: "user",
    });
  });
});

test("events about another pod are not blamed", () => {
  const { pod, events } = recording("missing-volume");
  expect(diagnosePod(pod, events).name).toBe("FailedMount");
  pod.metadata.uid = "a later pod of the same name";
  expect(diagnosePod(pod, events)).toBeNull();
});

test("a failed mount is forgotten once the pull has begun, and survives the kubelet's summary", () => {
  const { pod, events } = recording("missing-volume");
  const later = {
    ...events.find(({ reason }) => reason === "FailedMount"),
    lastTimestamp: "2099-01-01T00:00:00Z",
  };
  const summary = {
    ...later,
    message: "Unable to attach or mount volumes: timed out waiting for the condition",
  };
  expect(diagnosePod(pod, [...events, summary]).message).toContain('configmap "nonesuch" not found');
  expect(diagnosePod(pod, [...events, { ...later, reason: "Pulling" }])).toBeNull();
});

test("a crash is history once the next run has outlived it", () => {
  const { pod } = recording("good-pod");
  const [status] = pod.status.containerStatuses;
  const ago = (seconds) => new Date(Date.now() - seconds * 1000);
  const after = (seconds) => {
    status.state.running.startedAt = ago(seconds);
    status.lastState = {
      terminated: { exitCode: 1, startedAt: ago(seconds + 130), finishedAt: ago(seconds + 10) },
    };
    return diagnosePod(pod);
  };
  expect(after(30).name).toBe("CrashLoopBackOff");
  expect(after(300)).toBeNull();
});

test("a probe that has had time to pass is blamed even without its event", () => {
  const { pod } = recording("never-ready");
  pod.status.containerStatuses[0].state.running.startedAt = new Date(Date.now() - 60_000);
  expect(diagnosePod(pod)).toMatchObject({
    name: "ProbeFailed",
    message: 'container "app" has not passed its readiness probe',
  });
  pod.spec.containers[0].readinessProbe.initialDelaySeconds = 600;
  expect(diagnosePod(pod)).toBeNull();
});

test("a node that runs out of memory is not the container's fault", () => {
  const { pod } = recording("job-out-of-memory");
  pod.spec.containers[0].resources = {};
  expect(diagnosePod(pod)).toMatchObject({ name: "OOMKilled", fault: "infrastructure", retryable: true });
});

test.for([
  ["Evicted", "The node was low on resource: memory.", "Evicted"],
  ["Terminated", "Pod was terminated in response to imminent node shutdown.", "NodeLost"],
  ["Preempting", "Preempted in order to admit critical pod", "Preempted"],
])("a pod that the kubelet ends as %s is not blamed for its exit code", ([reason, message, name]) => {
  const { pod } = recording("failed-task");
  Object.assign(pod.status, { phase: "Failed", reason, message });
  expect(diagnosePod(pod)).toMatchObject({ name, message, fault: "infrastructure", retryable: true });
});

test("a pod that is removed from a silent node is lost with it, and from a healthy one is evicted", () => {
  const removed = (name) => {
    const { pod } = recording(name);
    pod.metadata.deletionTimestamp = new Date();
    pod.status.conditions.push({
      type: "DisruptionTarget",
      status: "True",
      reason: "DeletionByTaintManager",
    });
    return diagnosePod(pod).name;
  };
  expect([removed("node-silent"), removed("good-pod")]).toEqual(["NodeLost", "Evicted"]);
});

test.for([
  ['{"Error": "Boom", "Cause": "it broke"}', { name: "Boom", message: "it broke" }],
  ['{"message": "cut off at 4096 by', { message: '{"message": "cut off at 4096 by' }],
  ["42", { message: "42" }],
  ["\u001b[31mlogin failed with password=hunter22", { message: "login failed with password=***" }],
])("the termination message %j is the cause", ([message, cause]) => {
  const { pod } = recording("failed-task");
  pod.status.containerStatuses[0].state.terminated.message = message;
  expect(diagnosePod(pod).cause).toMatchObject(cause);
});
