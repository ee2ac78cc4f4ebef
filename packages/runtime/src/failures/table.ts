import { FailureTable } from "../failure-table.js";

export const title = "Proxies";
export const about = "These are the cause of whatever could not be sent [through a proxy](proxies.md).";

export const failures = new FailureTable({
  InvalidProxy: { fault: "user", retryable: false, meaning: "A proxy's variable or setting is not its URL" },
  ProxyUnreachable: {
    fault: "infrastructure",
    meaning: "The connection to the proxy failed; `details.reason` is the system's code",
  },
  ProxyRefused: {
    fault: "infrastructure",
    meaning:
      "The proxy would not or could not open a tunnel; `details.status` is its HTTP answer. Retryable if the server may be down, or for 429",
  },
});
