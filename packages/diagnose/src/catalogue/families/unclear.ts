import { rule } from "../built-in-rule.js";
import type { CompiledRule } from "../rule.js";
import { TOKEN_HINT } from "./git.js";
import {
  connectionReset,
  connectionTimeout,
  explainedServerError,
  rateLimited,
  serverError,
  serverUnavailable,
} from "./network.js";

const NOT_A_COUNT = String.raw`(?<!\b(?:port|rows?|count|size|bytes|line|[pu]?id|length|limit|timeout|exit code))`;
const STATUS = String.raw`(?:(?:status|response) ?(?:code)?|HTTP(?: error|/[\d.]+)?|answered|returned|responded(?: with)?|^|${NOT_A_COUNT}: |error ')[:= ]{0,2}`;
const REASON = String.raw`(?! (?:rows|items|results|records|entries|bytes|lines|files)\b)(?=$|[:,.)]| [A-Z(]| (?:for|from|on|while)\b)`;
const CANNOT_CONNECT =
  /(?:failed|unable|could not|cannot|can't) (?:to )?(?:connect to|reach) (?:(?:\w+ ){0,2}(?:on|at) )?/;
// With no reason after it, or only the number of one that means as much.
const NO_REASON = /[^\s:]{1,253}(?::`?\d+['`]?| port \d+)?(?: \((?:61|11[135])\))?\.?$/;

// Those above 530 are a mail or FTP server's, and last.
const SERVER_ERROR = status("5[012]\\d|530|59[89]");

const connectionFailed = rule("ConnectionFailed", {
  match: new RegExp(CANNOT_CONNECT.source + NO_REASON.source, "i"),
  message: "no connection to {address} could be made",
  hint: "Check that the service is running, and that the host and port are right.",
});

const requestDenied = rule("RequestDenied", {
  match: [status("40[13]"), /Username\/Password Authentication Failed/i],
  message: "the server at {address} denied the request",
  hint: "Check the credentials, and that they have not expired.",
});

function status(codes: string): RegExp {
  return new RegExp(`${STATUS}(?:${codes})${REASON}`, "i");
}

function also(known: CompiledRule, match: RegExp): CompiledRule {
  return { ...known, match };
}

/** Words that are a known cause only where the failure also names a server. */
export const unclear = [
  also(
    connectionTimeout,
    /^(?:\w+: )?(?:timed out|execution expired|(?:request|command) timed? ?out)\b|timeout of \d+ms exceeded|aborted due to timeout/i,
  ),
  also(
    connectionTimeout,
    /Operation (?:timed out|too slow)|context deadline exceeded|(?:Headers|Body) Timeout Error|(?:Read|Open)Timeout(?! ?[:=] ?\d)/,
  ),
  also(
    connectionTimeout,
    /timeout exceeded when trying to connect|due to connection timeout|timeout expired/,
  ),
  // As our own clients say it.
  also(
    connectionTimeout,
    /(?:did not (?:open|take the request)|sent nothing|no whole response came) within \d+/,
  ),
  also(
    connectionReset,
    /other side closed|[Bb]roken pipe|EPIPE|(?<=^|: )(?:unexpected )?EOF$|EOFException|Connection is closed/,
  ),
  // Go's database drivers.
  also(connectionReset, /(?<=^|: )(?:invalid|bad) connection$/),
  also(serverUnavailable, status("50[234]")),
  also(serverError, SERVER_ERROR),
  also(explainedServerError, SERVER_ERROR),
  also(rateLimited, status("429")),
  { ...requestDenied, match: /Authentication failed for 'https?/i, hint: TOKEN_HINT },
  requestDenied,
  {
    ...connectionFailed,
    match: /Can't connect to (?:MySQL )?server on '[^']+'(?: \(\d+\))?$/,
    server: { port: "3306" },
  },
  connectionFailed,
];
