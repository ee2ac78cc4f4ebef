import { rule } from "../built-in-rule.js";

// One that fails open lets the request through.
const WEBHOOK = { names: /calling webhook \\?"([^"\\]+)/, unless: /failing open/ };
const DENIED_ACTION = /User \\*"([^"\\]+)\\*" cannot (\w+) \w+ \\*"([^"\\]+)/;

/** Scheduling, quota and admission in Kubernetes. */
export const scheduling = [
  rule("InsufficientResources", {
    match:
      /\d+ (?:Insufficient (?:cpu|memory|pods|(?:ephemeral|hugepages|attachable)-[\w-]+|[\w.-]+\/[\w.-]*\w)|Too many pods)/,
    names: /\d (?:Insufficient|Too many) ([\w./-]*\w)/,
    hint: "No node has room. Lower the pod's requests, free some capacity, or add a node.",
  }),
  rule("InsufficientResources", {
    match: /node\(s\) exceed max volume count/,
    hint: "The nodes have as many volumes attached as they can take. Add a node, or use a machine type that takes more.",
  }),
  rule("UnboundVolumeClaim", {
    match: /unbound (?:immediate )?PersistentVolumeClaims|didn't find available persistent volumes/,
    hint: "See why the claim has no volume with `kubectl describe pvc`: check its storage class and provisioner.",
  }),
  rule("MissingVolumeClaim", {
    match: /persistentvolumeclaim "[^"]+" not found/,
    names: /persistentvolumeclaim "([^"]+)"/,
    hint: "Create the claim in the pod's namespace, or correct claimName.",
  }),
  rule("VolumeClaimTerminating", {
    match: /persistentvolumeclaim "[^"]+" is being deleted/,
    names: /persistentvolumeclaim "([^"]+)"/,
    hint: "The claim goes once no pod uses it. Let it go, and create it again.",
  }),
  rule("VolumeClaimNotCreated", {
    match: /waiting for ephemeral volume controller to create/,
    hint: "The claim of an ephemeral volume has not been made. If it was refused, `kubectl describe pod` shows why, as FailedBinding.",
  }),
  rule("NoMatchingNode", {
    match: /node\(s\) (?:had volume node affinity conflict|didn't match PersistentVolume's node affinity)/,
    retryable: false,
    hint: "The pod's volume is tied to a zone or a node: see its nodeAffinity with `kubectl get pv -o yaml`. Add a node there, or move the data.",
  }),
  rule("NoMatchingNode", {
    match: /node\(s\) didn't (?:match|satisfy|have free ports)/,
    hint: "Compare the pod's nodeSelector, affinity, spread constraints and host ports with `kubectl get nodes --show-labels`.",
  }),
  rule("UntoleratedTaint", {
    match: /node\(s\) had (?:untolerated )?taints?/,
    hint: "A node.kubernetes.io taint means that the node is unwell. For any other, give the pod a toleration.",
  }),
  rule("NoNodesAvailable", {
    match: /no nodes available to schedule|node\(s\) were unschedulable|\b0\/\d+ nodes are available/,
    hint: "Look for cordoned or missing nodes with `kubectl get nodes`.",
  }),
  rule("AdmissionWebhookMissing", {
    match: /failed calling webhook .{0,500}service \\*"[^"]{1,100}" not found/,
    ...WEBHOOK,
    hint: "The webhook is registered, but its service is gone. Install its controller again, or delete the leftover webhook configuration.",
  }),
  rule("AdmissionWebhookUntrusted", {
    match: /failed calling webhook .{0,500}x509: /,
    ...WEBHOOK,
    hint: "The webhook's certificate has expired or does not match the caBundle of its configuration. Just after an install, that may not be injected yet.",
  }),
  rule("AdmissionWebhookUnavailable", {
    match: /failed calling webhook/,
    ...WEBHOOK,
    hint: "The API server cannot reach an admission webhook. Check the pods behind its service.",
  }),
  rule("QuotaExceeded", {
    match: /exceeded quota: (?=[\w.-]+(?:$|[,"]))/,
    names: /exceeded quota: ([\w.-]+)/,
    hint: "Free resources in the namespace, lower the requests, or raise the quota: see `kubectl describe quota`.",
  }),
  rule("QuotaNeedsLimits", {
    match: /failed quota: .*must specify/,
    hint: "The namespace has a quota, so every container must state these requests and limits.",
  }),
  rule("LimitRangeViolation", {
    match: /(?:maximum|minimum) \S+ usage per (?:Container|Pod)|limit to request ratio per/,
    hint: "Bring the requests and limits within `kubectl describe limitrange`.",
  }),
  rule("PodSecurityViolation", {
    match:
      /violates PodSecurity|unable to validate against any (?:security context constraint|pod security policy)/,
    hint: "Set the securityContext fields that the message lists, or use a namespace with a looser policy.",
  }),
  rule("AdmissionDenied", {
    match: /admission webhook \\*"[^"]+" denied the request|ValidatingAdmissionPolicy .* denied request/,
    hint: "A policy of the cluster refused the object. Change the object as the message says, or ask for an exception.",
  }),
  rule("MissingServiceAccount", {
    match: /serviceaccount "[^"]+" not found/,
    names: /serviceaccount "([^"]+)" not found/,
    hint: "Create the service account, or correct serviceAccountName. A new namespace gets its default one within seconds.",
  }),
  rule("Forbidden", {
    match: /User \\*"system:anonymous\\*" cannot \w+ (?:resource|path)/,
    names: DENIED_ACTION,
    hint: "The request carried no credentials. Give the client a token or a certificate, and grant nothing to system:anonymous.",
  }),
  rule("Forbidden", {
    match: /attempting to grant RBAC permissions not currently held/,
    hint: "A user may grant only what it holds itself. Apply the role as one that has these permissions.",
  }),
  rule("Forbidden", {
    match: /User \\*"[^"]+" cannot \w+ (?:resource|path)/,
    names: DENIED_ACTION,
    hint: "Bind a role that allows this to the user. `kubectl auth can-i --list` shows what it has.",
  }),
  rule("Unauthorized", {
    match: /You must be logged in to the server|the server has asked for the client to provide credentials/,
    hint: "The kubeconfig's token or certificate is wrong or has expired. Log in again.",
  }),
  rule("NodePressure", {
    match: /The node (?:was low on resource|had condition): /,
    names: /(?:low on resource|had condition): \[?([\w-]+)/,
    hint: "The node ran short and evicted the pod. Set requests that match its real use, or free the node's memory or disk.",
  }),
  rule("EphemeralStorageExceeded", {
    match:
      /ephemeral local storage usage exceeds|EmptyDir volume "[^"]+" exceeds the limit|exceeded its local ephemeral storage limit/,
    hint: "Write less to the container's disk, or raise its ephemeral-storage limit or the volume's sizeLimit.",
  }),
];
