import { rule } from "../../built-in-rule.js";

// Its errors come through the Kubernetes API server too, and name no member.
const culprit = "etcd";

/** etcd's own faults. */
export const etcd = [
  rule("StorageLimitReached", {
    match: /mvcc: database space exceeded/,
    culprit,
    hint: "Run `etcdctl compact`, then `etcdctl defrag` on each member, then `etcdctl alarm disarm`. Raise --quota-backend-bytes if the data needs it.",
  }),
  rule("NoLeader", {
    match: /etcdserver: (?:no leader|leader changed)/,
    culprit,
    hint: "Try again. If it lasts, see with `etcdctl endpoint status --cluster` whether most members are up.",
  }),
  rule("ServerBusy", {
    match: /etcdserver: (?:request timed out|too many requests)/,
    culprit,
    hint: "Try again. If it lasts, look at etcd's disk latency, and at whether most of its members can reach each other.",
  }),
  rule("RecordTooLarge", {
    match: /etcdserver: request is too large/,
    hint: "etcd takes about 1.5 MB in a request. Make the object smaller, or keep its data elsewhere.",
  }),
];
