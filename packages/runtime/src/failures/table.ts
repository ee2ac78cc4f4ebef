import { FailureTable } from "../failure-table.js";

export const title = "Proxies";
export const about = "These are the cause of whatever could not be sent [through a proxy](proxies.md).";

export const failures = new FailureTable({
  InvalidProxy: { fault: "user", retryable: false, meaning: "A proxy's variable or setting is not its URL" },
  ProxyUnreachable: { fault: "infrastructure", meaning: "Connecting to it failed, for `details.reason`" },
  ProxyRefused: { fault: "infrastructure", meaning: "It would not or could not pass the request on" },
});
