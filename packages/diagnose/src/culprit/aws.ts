// What an error of AWS says of who asked for what, spelled the same whichever SDK wrote it.
import type { Clue, Facts } from "./clue.js";
import { namedIn } from "./named.js";

const CALL = [
  /An error occurred \((?<errorCode>[\w.]{1,80})\) when calling the (?<operation>\w{1,80})/,
  /operation error [\w ]{1,40}: (?<operation>\w{1,80}), (?!.{0,400}operation error)/,
  /(?:api error|RequestID: [\w-]{0,80},(?: HostID: \S{0,200},)?) (?<errorCode>[A-Z][\w.]{1,80})(?::|$)/,
  /(?:; Error Code|HandlerErrorCode): (?!GeneralService)(?<errorCode>[A-Z][\w.]{1,80})/,
];
const DENIAL = [
  /(?<caller>arn:aws[\w-]{0,10}:(?:iam|sts)::\d{0,12}:\S{1,200}) is not authorized/,
  /[Nn]ot authorized to perform:? (?<action>[\w-]{1,60}:\w{1,80})/,
  / on resource: "?(?<resource>[^\s"]{0,300}[^\s".,])/,
  /explicit deny in (?<policy>an? [\w -]{1,40}? policy|a permissions boundary)/,
  /because no (?<policy>[\w -]{1,40}) allows/,
];
const RESOURCE = [
  /(?<![\w-])(?<resource>(?:i|ami|vpc|subnet|sgr?|vol|snap|eni|igw|nat|rtb|lt|fs|eipalloc|vpce)-[\da-f]{8,17})\b/,
  /\b(?<resource>arn:aws[\w-]{0,10}:(?!sts:)[^\s"',]{1,300}[^\s"',.)])/,
  /(?:with (?:name|id|identifier)|Table:|already exists?:|Stack:?) ['"[]?(?<resource>(?!with )[\w/.:-]{1,200}\w)/,
  /['"[](?<resource>[\w/.:@-]{1,200})['"\]] (?:already exists|does not exist|(?:was )?not found)/,
  /(?<![\w/.-])(?<resource>\w{1,80}[/.-][\w/.-]{1,200}) (?:already exists|does not exist|not found)/,
  /\bs3:\/\/(?<resource>[a-z\d.-]{3,63})/,
];
// The resource of a step, as Terraform names it before the SDK's words.
const IN_STEP = /\b(?:creating|reading|updating|deleting) [\w ]{1,80} \((?<resource>[^\s()]{1,200})\): /;
// These SDKs put request ids around the service's sentence, and they would crowd it out of a summary.
const SENTENCE = [
  /RequestID: [\w-]{0,80},(?: HostID: \S{0,200},)? (?:api error )?(?<words>[A-Z][\w.]{1,80}: .{3,900})/,
  /handler returned message: "(?<words>.{3,900}?)(?: \(Service: |" \(RequestToken)/,
  /^(?:[\w.$]{1,200}: )?(?<words>.{3,900}?) \(Service: [\w ]{1,40}[,;] Status Code/,
];
const SESSION = /^assumed-role\/([^/]+)\/.*/;

/** The `operation`, `errorCode`, `principal`, `action`, `resource` and `policy`, as far as they are said. */
export function awsFacts(clues: Clue[]): Facts {
  const root = clues.slice(0, 1);
  const { caller, errorCode, ...facts }: Facts = {
    ...namedIn(clues, CALL),
    ...namedIn(root, SENTENCE),
    ...namedIn(root, DENIAL),
  };
  return {
    ...facts,
    resource: facts.resource ?? (caller ? undefined : resourceIn(clues)),
    // One SDK's `ThrottlingException` is another's `Throttling`.
    errorCode: errorCode?.replace(/(?<=.)(?:Exception|Fault)$/, ""),
    account: caller?.split(":")[4],
    // Each run has a session name of its own.
    principal: caller?.split(":")[5]?.replace(SESSION, "role/$1"),
  };
}

function resourceIn(clues: Clue[]): string | undefined {
  return namedIn(clues.slice(0, 1), RESOURCE).resource ?? namedIn(clues, [IN_STEP]).resource;
}
