import type { Family } from "../rule.js";

/** Scheduling, quota and admission in Kubernetes. */
export const scheduling: Family = {
  rules: [
    {
      name: "InsufficientResources",
      match:
        /\d+ (?:Insufficient (?:cpu|memory|pods|(?:ephemeral|hugepages|attachable)-[\w-]+|[\w.-]+\/[\w.-]*\w)|Too many pods)/,
      retryable: true,
      fault: "infrastructure",
      hint: "No node has room. Lower the pod's requests, free some capacity, or add a node.",
    },
    {
      name: "UnboundVolumeClaim",
      match: /unbound (?:immediate )?PersistentVolumeClaims|didn't find available persistent volumes/,
      retryable: true,
      fault: "infrastructure",
      hint: "See why the claim has no volume with `kubectl describe pvc`: check its storage class and provisioner.",
    },
    {
      name: "MissingVolumeClaim",
      match: /persistentvolumeclaim "[^"]+" not found/,
      retryable: false,
      fault: "user",
      hint: "Create the claim in the pod's namespace, or correct claimName.",
    },
    {
      name: "VolumeClaimNotCreated",
      match: /waiting for ephemeral volume controller to create/,
      retryable: true,
      fault: "infrastructure",
      hint: "The claim of an ephemeral volume has not been made. If it was refused, `kubectl describe pod` shows why, as FailedBinding.",
    },
    {
      name: "NoMatchingNode",
      match: /node\(s\) (?:didn't (?:match|satisfy|have free ports)|had volume node affinity conflict)/,
      retryable: true,
      fault: "user",
      hint: "Compare the pod's nodeSelector, affinity, spread constraints and host ports with `kubectl get nodes --show-labels`.",
    },
    {
      name: "UntoleratedTaint",
      match: /node\(s\) had (?:untolerated )?taints?/,
      retryable: true,
      fault: "infrastructure",
      hint: "A node.kubernetes.io taint means that the node is unwell. For any other, give the pod a toleration.",
    },
    {
      name: "NoNodesAvailable",
      match: /no nodes available to schedule|node\(s\) were unschedulable|\b0\/\d+ nodes are available/,
      retryable: true,
      fault: "infrastructure",
      hint: "Look for cordoned or missing nodes with `kubectl get nodes`.",
    },
    {
      name: "AdmissionWebhookUnavailable",
      match: /failed calling webhook/,
      retryable: true,
      fault: "infrastructure",
      hint: "The API server cannot reach an admission webhook. Check the pods behind its service.",
    },
    {
      name: "QuotaExceeded",
      match: /exceeded quota: /,
      retryable: true,
      fault: "user",
      hint: "Free resources in the namespace, lower the requests, or raise the quota: see `kubectl describe quota`.",
    },
    {
      name: "QuotaNeedsLimits",
      match: /failed quota: .*must specify/,
      retryable: false,
      fault: "user",
      hint: "The namespace has a quota, so every container must state these requests and limits.",
    },
    {
      name: "LimitRangeViolation",
      match: /(?:maximum|minimum) \S+ usage per (?:Container|Pod)|limit to request ratio per/,
      retryable: false,
      fault: "user",
      hint: "Bring the requests and limits within `kubectl describe limitrange`.",
    },
    {
      name: "PodSecurityViolation",
      match:
        /violates PodSecurity|unable to validate against any (?:security context constraint|pod security policy)/,
      retryable: false,
      fault: "user",
      hint: "Set the securityContext fields that the message lists, or use a namespace with a looser policy.",
    },
    {
      name: "AdmissionDenied",
      match: /admission webhook "[^"]+" denied the request|ValidatingAdmissionPolicy .* denied request/,
      retryable: false,
      fault: "user",
      hint: "A policy of the cluster refused the object. Change the object as the message says, or ask for an exception.",
    },
    {
      name: "MissingServiceAccount",
      match: /serviceaccount "[^"]+" not found/,
      retryable: true,
      fault: "user",
      hint: "Create the service account, or correct serviceAccountName. A new namespace gets its default one within seconds.",
    },
    {
      name: "Forbidden",
      match: /User "[^"]+" cannot \w+ (?:resource|path)/,
      retryable: false,
      fault: "user",
      hint: "Bind a role that allows this to the user. `kubectl auth can-i --list` shows what it has.",
    },
    {
      name: "Unauthorized",
      match: /You must be logged in to the server/,
      retryable: false,
      fault: "user",
      hint: "The kubeconfig's token or certificate is wrong or has expired. Log in again.",
    },
    {
      name: "NodePressure",
      match: /The node (?:was low on resource|had condition): /,
      retryable: true,
      fault: "infrastructure",
      hint: "The node ran short and evicted the pod. Set requests that match its real use, or free the node's memory or disk.",
    },
    {
      name: "EphemeralStorageExceeded",
      match:
        /ephemeral local storage usage exceeds|EmptyDir volume "[^"]+" exceeds the limit|exceeded its local ephemeral storage limit/,
      retryable: false,
      fault: "user",
      hint: "Write less to the container's disk, or raise its ephemeral-storage limit or the volume's sizeLimit.",
    },
  ],
};
