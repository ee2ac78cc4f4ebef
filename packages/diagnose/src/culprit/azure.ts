// What an error of Azure or Entra ID says of who asked for what.
import type { Clue, Facts } from "./clue.js";
import { namedIn } from "./named.js";

const WORDINGS = [
  /with object id '(?<principal>[\w-]{1,60})'/,
  /(?:authorization|not have permission) to perform action(?:\(s\))? '(?<action>[^'\s]{1,200})'/,
  /(?:over scope|on the linked scope\(s\)|[Tt]he scope(?:\(s\))?) '(?<scope>[^'\s]{1,500})'/,
  /Resource '(?<resource>[^'\s]{1,300})'/,
  /(?:Resource group|storage account named|[Ss]ubscription) '?(?<resource>[\w.()-]{1,90})(?:'| is already)/,
  /(?<![\w./])(?<scope>\/subscriptions\/[\w-]{36}\/[\w./()-]{1,400}\w)/,
  /(?:use namespace|resource provider\(s\)) '?(?<provider>Microsoft\.\w{1,60})/,
  /exceeding approved (?<quota>[\w -]{1,80}) quota/,
  /(?:Location: |in location ')(?<location>\w{1,40})/,
  /(?:Capacity Restrictions: |size '?)(?<size>Standard_\w{1,40})/,
  /"policyAssignment": ?\{"name": ?"(?<policy>[^"]{1,200})"/,
  /\b(?<errorCode>AADSTS\d{4,8})/,
  /(?:(?:for|to) app|Application with identifier) '(?<application>[\w:/.-]{1,200})'/,
  /assertion subject '(?<subject>[^'\s]{1,300})'/,
  // Entra ID ends its sentence with ids that differ each time.
  /\b(?<words>AADSTS\d{4,8}: .{3,900}?)(?:\\r|\\n|\s){0,8}Trace ID/,
];
const SUBSCRIPTION = /^\/subscriptions\/[\w-]+\/(?=.)/;

/** The `principal`, `action`, `resource`, `provider`, `quota`, `location` and so on, as far as they are said. */
export function azureFacts(clues: Clue[]): Facts {
  const facts = namedIn(clues.slice(0, 1), WORDINGS);
  // The end of a scope is what a summary has room for.
  return { ...facts, resource: facts.resource ?? facts.scope?.replace(SUBSCRIPTION, "") };
}
