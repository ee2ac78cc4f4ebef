// How each cloud's tools show an error's code. The words around a code are what says whose it is.
import { anyOf, pattern } from "../../../patterns.js";

// A line that holds only the code is left to the message beside it, which says more. A compiler names a class.
const NOT_BARE = String.raw`(?<!(?:^Code: |^"code": "|class )[\w.]+)`;

// Its Go driver also starts a message with a code in brackets.
const MONGODB = /Namespace|Index|Cursor|Host|Command|User|Role|Node|Shard|Key|InternalError/;

/** Services give the code of a bad request also where the request is right, and the resource's state is not. */
export const OF_STATE = anyOf({
  wait: /[Tt]ry again (?:later|in a)|[Ww]ait and try again|has not (?:yet )?(?:finished|completed)/,
  state:
    /(?:is|are|was) (?:not (?:yet|running|ready)|pending|busy|marked for deletion|being (?:created|updated|modified|deleted))/,
});

/** Codes that only one vendor has, and so need no other sign of whose they are. */
export function ownCodes(...codes: string[]): RegExp {
  return new RegExp(codes.map((code) => code + NOT_BARE).join("|"));
}

/** An error of AWS with one of these codes, to which a service may add `Exception` or `Fault`. */
export function awsCodes(...codes: RegExp[]): RegExp[] {
  const code = pattern`${codes}(?:Exception|Fault|Error)?`;
  return Object.values({
    botocore: pattern`An error occurred \(${code}\)`,
    go: pattern`api error (?=[A-Z])${code}:|RequestID: [\w-]{0,80},(?: HostID: \S{0,200},)? ${code}(?::|$)`,
    goV1: pattern`(?<![\w.])${code}: .{0,600}status code: \d+, request id`,
    java: pattern`; Error Code: ${code};|amazon(?:aws|\.awssdk)\.services\.\w{1,40}\.model\.${code}:`,
    dotnetAndRuby: pattern`Amazon\.\w{1,40}\.Model\.${code}:|Aws::\w{1,40}::Errors::${code}`,
    cloudFormation: pattern`HandlerErrorCode: ${code}\)`,
  });
}

/** An error of AWS whose code is a general one, such as `ValidationError`, and whose sentence says this. */
export function awsSays(words: RegExp): RegExp[] {
  const later = pattern`.{0,300}?${words}`;
  return [
    pattern`An error occurred \([\w.]{1,80}\) when calling${later}`,
    pattern`https response error StatusCode: 4${later}`,
    pattern`Resource handler returned message${later}`,
  ];
}

/** An error of the AWS SDKs for Java, which CloudFormation passes on, by its HTTP status. */
export function withStatus(status: RegExp): RegExp {
  return pattern`\(Service: [\w ]{1,40}[,;] Status Code: ${status}`;
}

/** An error of Google Cloud by its HTTP status, its gRPC status, and the class that the SDKs raise for that. */
export function googleCodes(http: RegExp, status: RegExp, type: RegExp): RegExp[] {
  return Object.values({
    go: pattern`googleapi: (?:Error|got HTTP response code) ${http}`,
    gcloud: pattern`\(gcloud\.[\w.-]{1,100}\) (?:${status}:|(?:HTTPError |ResponseError: (?:code=|status=\[))${http})`,
    python: pattern`google\.api_core\.exceptions\.${type}:|HttpError ${http} when requesting`,
    java: pattern`com\.google\.api\.gax\.rpc\.${type}Exception:`,
  });
}

/** An error of Google Cloud whose sentence says this. */
export function googleSays(words: RegExp): RegExp[] {
  const later = pattern`.{0,400}?${words}`;
  return [
    pattern`googleapi: Error 4${later}`,
    pattern`\(gcloud\.${later}`,
    pattern`google\.api_core\.exceptions\.${later}`,
  ];
}

/** An error of Azure with one of these codes, which other vendors may have too. */
export function azureCodes(...codes: RegExp[]): RegExp[] {
  return Object.values({
    az: pattern`ERROR: \(${codes}\) `,
    azOnTerminal: pattern`^\((?!${MONGODB})${codes}\) (?=[A-Z])`,
    python: pattern`azure\.core\.exceptions\.\w{1,40}: \(${codes}\) `,
    go: pattern`RESPONSE \d{3}: .{0,60}ERROR CODE: ${codes}`,
    autorest: pattern`Code=\\*"${codes}\\*" Message=`,
    terraform: pattern`unexpected status \d{3} (?:\([\w ]{1,40}\) )?with error: ${codes}:`,
  });
}
