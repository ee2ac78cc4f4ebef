// What an error of Google Cloud says of who asked for what.
import type { Clue, Facts } from "./clue.js";
import { namedIn } from "./named.js";

const WORDINGS = [
  /(?:[Pp]ermission(?:\(s\))?:?|Required|not have|lacks) ['"[]?(?<action>[a-z]{2,40}\.[a-zA-Z]{2,60}\.[a-zA-Z]{2,60})\b(?![./]\w)/,
  /(?<![\w.+-])(?<principal>[\w.+-]{1,100}@[\w.-]{1,150})\]? does not have/,
  /authenticated as (?<principal>[\w.+-]{1,100}@[\w.-]{1,150}\w)/,
  /(?<![\w/])(?<resource>(?:projects|namespaces|organizations|folders)\/[\w./:@-]{1,300}\w)/,
  /(?:Not found|Already Exists): (?:Dataset|Table|Job) (?<resource>[\w.:-]{1,300}\w)/,
  /\b(?<resource>gs:\/\/[\w.-]{3,222})/,
  /(?:in|on|for) project \[?(?<project>(?=[a-z]{0,30}[\d-])[a-z\d-]{4,30})|project_number:(?<projectNumber>\d{1,20})/,
  /(?:apis\/api\/|API \[|of service ')(?<api>[a-z\d-]{1,60}\.googleapis\.com)/,
  /Quota '(?<quota>\w{1,80})' exceeded/,
  /(?:quota metric|quota group|Quota exceeded for metric:?) '?(?<quota>[^',]{1,120})/,
  /(?:in region |zones\/|[Zz]one '?)(?<location>[a-z]{2,20}-[a-z]{2,20}\d{1,2}(?:-[a-z])?)\b/,
  /\b(?<policy>constraints\/[\w.]{1,100}\w)/,
];

/** The `principal`, `action`, `resource`, `project`, `api`, `quota`, `location` and `policy`, as far as they are said. */
export function googleCloudFacts(clues: Clue[]): Facts {
  const { projectNumber, ...facts } = namedIn(clues.slice(0, 1), WORDINGS);
  return { ...facts, project: facts.project ?? projectNumber };
}
