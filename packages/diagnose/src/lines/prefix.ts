// What log collectors and loggers put before a line's own words.
import { pattern } from "../patterns.js";

const CLOCK = String.raw`\d\d:\d\d:\d\d(?:[.,]\d+)?`;
const ZONE = String.raw`(?:Z| ?[+-]\d\d:?\d\d| UTC| [A-Z]{2,3}T(?= ))?`;
const DATE_TIME = String.raw`\d{4}[-/]\d\d[-/]\d\d[T ]${CLOCK}${ZONE}`;
const SYSLOG_TIME = String.raw`[A-Z][a-z]{2} [ \d]\d ${CLOCK}`;
const UPTIME = String.raw`\[ *\d+\.\d+\]`;
const PROCESS = String.raw`(?:[\w.@/()-]+\[\d+\]|kernel):`;
const COLLECTORS = [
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
  String.raw`^(?:(?:${COLLECTORS.join("|")})(?:[ \t]|$|(?<=\])(?=\[))){1,3}`,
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
