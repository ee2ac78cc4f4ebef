import { FailureTable } from "@failform/runtime/failure-table";

const fault = { varies: "its known cause's" };

// It has no title: the manual lists these with the rest of @failform/kubernetes's.
export const failures = new FailureTable({
  FailedCreate: {
    phase: "create",
    fault: { varies: "user; infrastructure if a webhook is down" },
    meaning: "A quota or an admission policy refused the object",
  },

  FailedScheduling: { phase: "schedule", fault, meaning: "No node fits the pod, or its claim is unbound" },
  ClaimNotBound: { phase: "schedule", fault: { varies: "its cause's" }, meaning: "A claim has no volume" },
  NodeNotArrived: { phase: "schedule", fault: "infrastructure", meaning: "The pod's new node has not come" },
  NotTriggerScaleUp: {
    phase: "schedule",
    fault: { varies: "infrastructure, if it is at a limit" },
    meaning: "Why the cluster autoscaler or Karpenter adds no node",
  },
  FailedScaleUp: { phase: "schedule", fault: "infrastructure", meaning: "The autoscaler could add no node" },
  StorageClassNotFound: { phase: "schedule", fault: "user", meaning: "The claim's class does not exist" },
  ProvisioningFailed: { phase: "schedule", fault: "infrastructure", meaning: "The volume could not be made" },
  FailedBinding: { phase: "schedule", fault: "user", meaning: "No volume fits the claim, and none is made" },
  VolumeNotProvisioned: { phase: "schedule", fault: "infrastructure", meaning: "The volume is not made yet" },

  ErrImagePull: { phase: "pull", fault, meaning: "The image could not be pulled; also `ImagePullBackOff`" },
  InvalidImageName: { phase: "pull", fault: "user", meaning: "The image reference is malformed" },
  ErrImageNeverPull: { phase: "pull", fault: "user", meaning: "The node lacks the image, and may not pull" },
  ImageInspectError: {
    phase: "pull",
    fault: { varies: "its known cause's, or else infrastructure" },
    meaning: "The runtime refused the image's short name, or could not read its store",
  },

  FailedMount: {
    phase: "start",
    fault: { varies: "its known cause's; user if its source is missing" },
    meaning: "A volume could not be attached or mounted",
  },
  FailedCreatePodSandBox: { phase: "start", fault, meaning: "The pod's sandbox or network was not set up" },
  CreateContainerConfigError: {
    phase: "start",
    fault: { varies: "its known cause's, or else user" },
    meaning: "A Secret, ConfigMap or key is missing, or the security context cannot be met",
  },
  CreateContainerError: { phase: "start", fault, meaning: "The runtime could not create the container" },
  StartError: {
    phase: "start",
    fault: { varies: "its known cause's; user if it is the command" },
    meaning: "The container's process could not be started",
  },
  FailedPostStartHook: { phase: "start", fault: "user", meaning: "The container's postStart hook failed" },
  ProbeFailed: { phase: "ready", fault: "user", meaning: "A probe never passed, or caused a restart" },
  ReadinessGatesNotReady: { phase: "ready", meaning: "The containers are ready, and a gate is not" },

  ContainerFailed: {
    phase: "run",
    fault: { varies: "user, if it exited 0" },
    meaning: "A container that does not restart exited non-zero, or ended in a pod that has to be ready",
  },
  CrashLoopBackOff: { phase: "run", meaning: "A container that restarts keeps exiting" },
  Error: { fault, meaning: "A container's termination message that is neither an envelope nor a traceback" },
  OOMKilled: {
    phase: "run",
    fault: { varies: "user; infrastructure with no limit" },
    meaning: "A container ran out of memory",
  },
  Evicted: {
    phase: "run",
    fault: { varies: "infrastructure; user past its own limit" },
    meaning: "A drain, a taint or the kubelet removed the pod",
  },
  Preempted: { phase: "run", fault: "infrastructure", meaning: "A more important pod took its place" },
  NodeLost: { phase: "run", fault: "infrastructure", meaning: "The pod's node is not ready, or is gone" },
  PodRejected: {
    phase: "run",
    fault: { varies: "infrastructure; user for a forbidden sysctl" },
    meaning: "The kubelet would not admit the pod; `code` is the reason, such as `OutOfcpu`",
  },
  PodDeleted: { phase: "run", meaning: "The pod was deleted before it finished" },
  PodFailed: { phase: "run", meaning: "The pod failed, and its status gives no reason" },
  DeadlineExceeded: { phase: "run", fault: "user", meaning: "A pod or Job passed `activeDeadlineSeconds`" },
  JobFailed: { phase: "run", meaning: "The Job gave up, and no pod is left to say why" },
  NodeNotReady: { phase: "run", fault: "infrastructure", meaning: "A node is not ready" },
  NodeUnderPressure: { phase: "run", fault: "infrastructure", meaning: "A node lacks disk, memory or PIDs" },
  ResourceFailed: {
    phase: "ready",
    fault,
    meaning: "An object's controller says that it has failed, in these words; `code` is its reason",
  },

  NotReady: { phase: "ready", meaning: "From `explain`: a pasted object is not ready, and does not say why" },

  StuckTerminating: {
    phase: "cleanup",
    fault: { varies: "infrastructure, if its node holds it" },
    meaning: "A pod, workload, claim or namespace was deleted, and is still there",
  },
  ProgressDeadlineExceeded: { phase: "wait", meaning: "A Deployment ran out of time, with no known problem" },
});

export type FailureName = keyof typeof failures.entries;
