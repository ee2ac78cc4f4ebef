import { pattern } from "../../patterns.js";
import { rule } from "../built-in-rule.js";

const PROBE = /(?:[Ll]iveness|[Rr]eadiness|[Ss]tartup) probe (?:failed|errored):/;
const TIMED_OUT = /deadline exceeded|i\/o timeout|Client\.Timeout|timed out|timeout: failed to connect/;

/** What the kubelet and the controllers say of probes, claims, load balancers, autoscalers and evictions. */
export const kubernetesEvents = [
  rule("ProbeFailed", {
    match: /HTTP probe failed with statuscode: 40[0-5]/,
    retryable: false,
    hint: "The app is up, but does not serve the probe. Point the probe at a path that exists and needs no login.",
  }),
  rule("ProbeFailed", {
    match: /HTTP probe failed with statuscode: \d+/,
    hint: "The app answers that it is not well. Its log says why: often something that it depends on is down.",
  }),
  // The address is the pod's own, so these are no outage of a server.
  rule("ProbeFailed", {
    match: pattern`${PROBE} (?:Get|dial tcp) .{0,300}connection refused`,
    hint: "Nothing listens on the probe's port. Check the port, and that the app binds 0.0.0.0. One that starts slowly needs a startupProbe.",
  }),
  rule("ProbeFailed", {
    match: pattern`${PROBE} (?=Get |dial tcp |command |timeout: ).{0,300}${TIMED_OUT}`,
    hint: "The app did not answer within the probe's timeoutSeconds, which is 1 by default. Raise that, or see whether the app is short of CPU.",
  }),
  rule("StorageClassNotFound", {
    match: /storageclass(?:es)?\.storage\.k8s\.io \\*"[^"]+" not found/,
    names: /storage\.k8s\.io \\*"([^"\\]+)/,
    hint: "Set the claim's storageClassName to one in `kubectl get storageclass`, or create the class.",
  }),
  rule("StorageClassNotFound", {
    match: /no persistent volumes available for this claim and no storage class is set/,
    hint: "The claim names no class, and the cluster has no default. Set storageClassName, or create a volume that fits.",
  }),
  rule("LoadBalancerAddressUnavailable", {
    match: /Failed to allocate IP for \\*"[^"]+": /,
    names: /allocate IP for \\*"([^"\\]+)/,
    hint: "No address pool has a free address that fits this Service. Add or widen a pool, or free an address.",
  }),
  rule("AutoscalerNeedsRequests", {
    match: /missing request for (?:cpu|memory)/,
    hint: "Utilization is a share of the request, so every container of the pod, sidecars too, must request this resource.",
  }),
  rule("AutoscalerMetricsUnavailable", {
    match: [
      /unable to fetch metrics from (?:resource|custom|external) metrics API/,
      /no metrics returned from (?:resource|custom|external) metrics API|did not receive metrics for/,
    ],
    hint: "Check that metrics-server or the metrics adapter runs, with `kubectl top pods`. A new pod has no metrics for a minute or so.",
  }),
  rule("EvictionBlocked", {
    match: /Cannot evict pod as it would violate the pod's disruption budget/,
    hint: "`kubectl get pdb -A` shows a budget that allows no disruption. Add a ready replica, or loosen the budget.",
  }),
  rule("DrainRefused", {
    match:
      /cannot delete (?:DaemonSet-managed Pods|Pods (?:with local storage|not managed by|(?:that )?declare no controller))/,
    hint: "Drain leaves these pods alone until it is given the flag that the message names. Their local data is then lost.",
  }),
  rule("ContainerRuntimeUnhealthy", {
    match: /PLEG is not healthy|container runtime is down/,
    hint: "The kubelet gets no timely answer from the container runtime. Look at that service's log, and the node's load and disks.",
  }),
];
