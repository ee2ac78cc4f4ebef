import { anyOf } from "./pattern.js";

const CONTROL_SEQUENCE = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]/;
const TITLE_OR_LINK = /\x1b\][^\x07\x1b\n]*/;
const OTHER_ESCAPE = /\x1b[ -/]*[0-~]/;
const ESCAPES = anyOf([CONTROL_SEQUENCE, TITLE_OR_LINK, OTHER_ESCAPE], "g");
// Direction overrides go too: they make a terminal or a page show other text than is there.
const CONTROLS = /[\0-\x08\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const NOT_PLAIN = /[^ -~\n]/;

/** Text that a terminal, a page and PostgreSQL's jsonb all take as text. */
export function clean(text: string): string {
  if (!NOT_PLAIN.test(text)) return text;
  return text
    .replace(/\p{Cs}/gu, "\ufffd")
    .replace(ESCAPES, "")
    .replace(/\r\n?/g, "\n")
    .replace(CONTROLS, "");
}
