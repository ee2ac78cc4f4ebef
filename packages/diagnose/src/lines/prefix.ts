// What log collectors and loggers put before a line's own words.
import { pattern } from "../patterns.js";

const CLOCK = String.raw`\d\d:\d\d:\d\d(?:[.,]\d+)?`;
const ZONE = String.raw`(?:Z| ?[+-]\d\d:?\d\d| UTC| [A-Z]{2,3}T(?= ))?`;
const DATE_TIME = String.raw`\d{4}[-/]\d\d[-/]\d\d[T ]${CLOCK}${ZONE}`;
const SYSLOG_TIME = String.raw`[A-Z][a-z]{2} [ \d]\d ${CLOCK}`;
const UPTIME = String.raw`\[ *\d+\.\d+\]`;
const PROCESS = String.raw`(?:[\w.@/()-]+\[\d+\]|kernel):`;
// GitLab numbers the stream, and puts `+` in place of the space where a line goes on.
const GITLAB = String.raw`${DATE_TIME} [\da-f]{2}[OE]`;
const NAME = String.raw`[a-z][a-z\d-]{0,100}`;
// What Kubernetes adds to a generated name has no vowels.
const SUFFIX = "-[b-df-hj-np-tv-xz24-9]{5}";
// Any word may follow a pod's name. It is a container's if the pod is named after it, or if it is a usual one.
const CONTAINER = String.raw`(?<container>${NAME})(?= |$)(?<=\k<container>[a-z\d-]{1,100} \k<container>)|app|main|manager`;
const CLOUD_BUILDER = String.raw`amazon-[a-z]+|azure-(?:arm|chroot)|googlecompute|qemu|docker(?=\.)`;
const BUILDER = `(?:${CLOUD_BUILDER}|(?:virtualbox|vmware|vsphere|hyperv|proxmox)-[a-z]+)`;
const RUNNERS = {
  codeBuild: String.raw`\[Container\] ${DATE_TIME}`,
  packer: String.raw`(?:==> | {4})(?:[\w-]{1,40}\.)?${BUILDER}(?:\.[\w-]{1,60})?:`,
  // With one word after it, it is more likely YAML's.
  vagrant: String.raw`==> default:| {4}default:(?= +[^\s"'[{]\S{0,200} \S)`,
  stern: String.raw`${NAME}(?:${SUFFIX}|-\d{1,2}) (?:${CONTAINER})`,
  argo: String.raw`${NAME}${SUFFIX}(?:-[a-z\d-]{0,63}\d{6})?:`,
  tekton: String.raw`\[${NAME} : ${NAME}\]`,
};
const COLLECTORS = [
  GITLAB,
  ...Object.values(RUNNERS),
  String.raw`(?:${SYSLOG_TIME}|${DATE_TIME}|${UPTIME})(?: [\w.-]+)? ${PROCESS}`,
  String.raw`${SYSLOG_TIME}(?: [\w.-]+ [\w.-]+:)?`,
  // Go's log package, with the place of the call.
  String.raw`\d{4}/\d\d/\d\d ${CLOCK} [\w./-]+\.go:\d+:`,
  String.raw`${DATE_TIME}(?: std(?:out|err) [FP]|:|(?<!\d{7}Z) -| \[\d+\](?::? \S+@\S+)?)?`,
  String.raw`\[(?:${DATE_TIME}|${CLOCK}| *\d+\.\d{6}|[A-Z][a-z]{2} ${SYSLOG_TIME} \d{4})\]:?`,
  CLOCK,
  // BuildKit, Compose, `kubectl logs --prefix`, git and `gh run view --log`.
  String.raw`#\d+ \d+\.\d+|[a-z][\w.-]*(?:[_-]\d+| ) +\||\[pod/[\w./-]+\]|remote:`,
  String.raw`[^\t]{1,80}\t[^\t]{1,80}\t${DATE_TIME}`,
];
export const COLLECTOR = new RegExp(
  String.raw`^(?:(?:${COLLECTORS.join("|")})(?:[ \t]|$|(?<=\])(?=\[)|(?<=Z \w\w[OE])\+)){1,3}`,
);

export const KLOG = /^([IWEF])\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ [\w.-]+:\d+\] ?/;

const THREAD = /\[[\w .-]{1,40}\] +/;
const COMMON_LEVEL = {
  bracketed:
    /\[ ?(fatal|crit|alert|emerg|error|warn|warning|info|debug|notice) ?\]:?(?: \d+#\d+:(?: \*\d+)?)?/,
  bracketedCapitals: /\[(FATAL|CRITICAL|ERROR|WARN|WARNING|INFO|DEBUG) ?\](?::|\[[\w. ]{1,60}\])?/,
  capitals:
    /(FATAL|CRITICAL|SEVERE|ERROR|WARN|WARNING|INFO|DEBUG|TRACE)(?=[ \t])(?! \d+(?: \(|:))(?: +[-|])?/,
  logrus: /(FATA|ERRO|WARN|INFO|DEBU)\[[^\]]*\]/,
};
const TOOLS_LEVEL = {
  npm: /(?:npm|gyp) (ERR!|error|WARN|warn|info|notice|http|verb)/,
  githubActions: /##\[(error|warning)\]|::(error|warning)[^:]*::/,
  pytest: /(E)(?= {3})/,
  yarn: /(error|info|warning)(?= [A-Z])/,
  zap: /(fatal|error|warn|info|debug)(?=\t)/,
  python: /(?:[\w.]{1,80} - )?(CRITICAL|ERROR|WARNING|INFO|DEBUG)(?: -|:[a-z_][\w.]{0,80}:)/,
  chatter: /(INFO|DEBUG):(?= )|(debug)\d:/,
  helm: /\w+\.go:\d+: (?:[^[]{20,70} )?\[(debug)\]/,
  capnslog: /([CEWID]) \|(?= )/,
  oldMongo: /([FEWID]) +[A-Z_-]+ +\[\w+\]/,
  mysql: /\d+ \[(ERROR|Warning|Note|System)\](?: \[MY-\d+\] \[\w+\])?/,
  redis: /\d+:[CMSX] \d\d \w{3} [\d :.]{12,17} ([#*.-])/,
  eksctl: /\[([ℹ✔▶])\]/,
};

/** One of its groups is the level. */
export const LEVEL = pattern`^(?:${THREAD}??${COMMON_LEVEL}|${TOOLS_LEVEL})\s*`;
