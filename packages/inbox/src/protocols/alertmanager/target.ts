import { unescape as decode } from "node:querystring";
import { isOfPod, type Labels } from "./labels.js";

const SAYS_DOWN =
  /(?:^|[a-z\d_ -])(?:Down|Unreachable|Unavailable|Offline|Dead|NotReady|ProbeFailed|TargetMissing)(?![a-z])/;
const SAYS_DOWN_IN_ONE_CASE = /(?:^|[_ -])(?:down|unreachable|unavailable|offline|dead)(?:$|[_ -])/i;
// Prometheus's own metric, an exporter's such as pg_up, and the blackbox exporter's.
const ASKS_IF_DOWN = /(?:\b|_)(?:up|probe_success)(?:\{[^}]{0,1000}\})? ?(?:== ?0|< ?1|!= ?1)(?![\d.])/;
// The most specific first.
const TARGET_LABELS = ["target", "server", "host", "hostname", "node", "instance", "service", "job"];
// A pod's `instance` is an address that nobody calls, and `node` is not what is down.
const POD_TARGET_LABELS = ["target", "server", "service", "job"];

/** What the alert says is down, going by its name or by the query in its link. */
export function downTarget(labels: Labels, generatorUrl = ""): string | undefined {
  const { alertname = "" } = labels;
  const query = decode(generatorUrl.slice(0, 10_000).replaceAll("+", " "));
  if (!SAYS_DOWN.test(alertname) && !SAYS_DOWN_IN_ONE_CASE.test(alertname) && !ASKS_IF_DOWN.test(query))
    return undefined;
  return (isOfPod(labels) ? POD_TARGET_LABELS : TARGET_LABELS).map((name) => labels[name]).find(Boolean);
}
