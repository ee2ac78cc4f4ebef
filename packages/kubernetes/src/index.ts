export type { CallOptions, Cluster, Selectors } from "./api/cluster.js";
export type { KubeObject, Ref, Wire } from "./api/reference.js";
export type { Watch, WatchOptions } from "./api/watch.js";
export { type ConnectOptions, connect } from "./connection/connect.js";
export { diagnosePod } from "./diagnosis/diagnose-pod.js";
export { type Progress, type WaitOptions, type WaitResult, waitFor } from "./wait/wait-for.js";
export { type WhyOptions, type WhyResult, type WhyScope, why } from "./why/why.js";
export type { Target, WorkloadKind } from "./workloads/target.js";
