import { counted } from "@failform/runtime/words";
import { mistake } from "../../failures/outlooks.js";
import { failures } from "../../failures/table.js";
import type { Finding } from "../../finding/finding.js";
import { cues, LOUDEST } from "../../lines/cues.js";
import { isObject, type JsonObject, textOf } from "../../lines/json.js";
import { anyOf } from "../../patterns.js";
import type { InnerText } from "../format.js";
import { readApiError } from "../json/api-error.js";
import { readOutput } from "../shared/output.js";
import { knownAs, withReasons } from "../shared/reasons.js";

// Ansible's own words for a failure whose reason is in another field.
const SEE_OTHER_FIELDS = anyOf({
  command: /^(?:non-zero return code|The command exited with a non-zero return code)/i,
  module: /^MODULE FAILURE|See stdout\/stderr for|^Module result deserialization failed/i,
  loop: /^(?:All items completed|One or more items failed)/i,
  others:
    /^Unexpected failure during module execution|failed_when.? expression evaluated|^Unknown error\.?$/i,
});
const WRAPPERS = /^(?:(?:Task|Module|Action) failed: |Finalization of task args for '[^']*' failed: )+/;
const UNDEFINED_OPTION = /^The task includes an option with an undefined variable\.+ (?:The error was: )?/;
const PLACE = /The error appears to (?:be|have been) in '([^']+)': line (\d+)/;
const NOISE =
  /^(?:(?:Shared connection|Connection) to \S+ closed\.|Warning: Permanently added .*|debug\d: .*)\r?$/gm;
const ONLY_WARNINGS = anyOf({
  plain: /^\W*(?:warn|deprecat|notice\b)|^W: /i,
  // After a program's name, a place or a time.
  labelled:
    /^(?:(?!\W?(?:error|fatal))\S{1,200} {1,3}){1,3}(?:\[(?:warn(?:ing)?|note)\]|\w{0,40}warning:|warn )/i,
  shellTrace: /^\++ /i,
});
// apt says why on standard output, and only sums up on standard error.
const APT_EXPLAINS = /have unmet dependencies:|^dpkg: error processing/m;
const SHORT = 280;

const WRONG_TASK =
  /^Unsupported parameters for|^missing required arguments|is not a valid attribute for a|^conflicting action/;
// Only here are these words surely Ansible's, so the catalogue is told whose they are.
const UNDEFINED = /' is undefined|object(?: of type '\w+')?'? has no attribute '/;
const TASK_HINT = "Correct the task. `ansible-doc MODULE` lists what this version of a module takes.";

/** Why a task failed, from the fields of its result. */
export function reasonIn(fields: JsonObject, inner: InnerText): Finding | undefined {
  const modules = isObject(fields.failed_modules) ? Object.values(fields.failed_modules) : [];
  const items = [fields.results, modules].flat().filter(isObject);
  const failed = items.find((item) => item.failed === true || item.failed === "true");
  if (failed) return reasonIn({ ...failed, results: undefined, failed_modules: undefined }, inner);

  const said = messageOf(fields).replace(WRAPPERS, "");
  if (!said || SEE_OTHER_FIELDS.test(said)) return outputIn(fields, inner) ?? withoutOutput(said, fields);
  const stdout = streamOf(fields, "stdout");
  if (APT_EXPLAINS.test(stdout)) return readOutput(stdout, inner);
  const assertion = textOf(fields, "assertion");
  if (assertion && said === "Assertion failed") return { message: `${said}: ${assertion}` };
  const url = textOf(fields, "url");
  const reason = readMessage(url && !said.includes(url) ? `${said} (${url})` : said, inner);
  const more = moreThan(said, fields, inner);
  if (!more || reason.cause) return reason;
  const isPlain = !more.cause && !more.errors?.length && !more.name;
  return isPlain ? { message: `${said.replace(/[.:]$/, "")}: ${more.message}` } : withReasons(reason, [more]);
}

/** One of Ansible's messages, without the excerpt of the playbook that follows it. */
export function readMessage(text: string, inner: InnerText): Finding {
  const place = PLACE.exec(text);
  const whole = (place ? text.slice(0, place.index) : text)
    .trim()
    .replace(WRAPPERS, "")
    .replace(UNDEFINED_OPTION, "");
  // Some versions say it twice.
  const half = whole.slice(0, (whole.length - 2) / 2);
  const once = whole === `${half}. ${half}` ? half : whole;
  const message = once.replace(/^We were unable to read either as JSON nor YAML.*\n.*\n+/, "");
  const details = place ? { source: `${place[1]} line ${place[2]}` } : undefined;
  if (WRONG_TASK.test(message.slice(0, 1200)))
    return { message, details, advice: { ...mistake, hint: TASK_HINT } };
  if (UNDEFINED.test(message.slice(0, 1200)))
    return { message, details, inFull: `AnsibleUndefinedVariable: ${message}` };
  if (message.length <= SHORT || isAboutPlaybook(message)) return { message, details };
  return message.includes("\n") ? inner.read(message) : { message, details, mayWrap: true };
}

/** Such a message quotes no program's output, and is best read whole. */
function isAboutPlaybook(message: string): boolean {
  const name = knownAs({ message: message.split("\n", 1).join("") });
  return failures.is({ name }, "AnsibleContentMissing", "YamlInvalid");
}

export function messageOf(fields: JsonObject): string {
  const { msg } = fields;
  if (Array.isArray(msg)) return textsIn(msg).join("\n");
  if (isObject(msg)) return readApiError(msg)?.message ?? "";
  return textOf(fields, "msg", "message", "reason")?.trim() ?? "";
}

/** What a module keeps beside its own message: a package manager's list, an API's answer, a command's errors. */
function moreThan(said: string, fields: JsonObject, inner: InnerText): Finding | undefined {
  const [listed] = textsIn(fields.failures);
  const stderr = streamOf(fields, "stderr");
  const isNew = said.length < SHORT && !onlyWarns(stderr) && !said.includes(stderr.trim().slice(0, 60));
  const more = listed
    ? { message: listed }
    : (readApiError(fields.json) ?? (isNew && readOutput(stderr, inner)));
  return more && !said.includes(more.message) ? more : undefined;
}

function outputIn(fields: JsonObject, inner: InnerText): Finding | undefined {
  const streams = ["stderr", "module_stderr", "module_stdout", "exception", "stdout"]
    .map((key) => streamOf(fields, key))
    .filter((text) => text.trim() !== "");
  const spoken = streams.filter((text) => !onlyWarns(text));
  // Standard output is mostly progress, so only a loud error there counts before a quiet standard error.
  const complaint = spoken.find((text, at) => cues().heaviest(text).weight >= (at === 0 ? 1 : LOUDEST));
  return readOutput(complaint ?? spoken[0] ?? streams[0] ?? "", inner);
}

function withoutOutput(said: string, fields: JsonObject): Finding | undefined {
  const { rc, attempts } = fields;
  const command = textOf(fields, "cmd") ?? textsIn(fields.cmd).join(" ");
  if (command && typeof rc !== "object" && Number(rc) > 0)
    return { message: `${command} exited with ${Number(rc)}, and printed nothing` };
  const gaveUp =
    typeof attempts === "number" && `its condition was not met in ${counted(attempts, "attempt")}`;
  const message = said || textOf(fields, "censored") || gaveUp;
  return message ? { message } : undefined;
}

function streamOf(fields: JsonObject, key: string): string {
  return (textOf(fields, key) ?? textsIn(fields[`${key}_lines`]).join("\n")).replace(NOISE, "");
}

function onlyWarns(text: string): boolean {
  return text.split("\n").every((line) => line.trim() === "" || ONLY_WARNINGS.test(line));
}

function textsIn(list: unknown): string[] {
  return Array.isArray(list) ? list.filter((one) => typeof one === "string") : [];
}
