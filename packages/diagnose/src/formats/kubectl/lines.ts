import type { Log } from "../../lines/log.js";

const ELISION =
  /^[#/ ]*[[(<]?(?:(?:\. ?){2,}|…|-* ?(?:snip+(?:ed)?|truncated|omitted|redacted) ?-*)[\])>]?,?$/i;
const PROMPT =
  /^(?:[$%❯➜λ] |```|\++ \w)|^(?:.{0,80}[$#%>] ?)?(?:sudo )?(?:kubectl|oc|k|helm|microk8s\S*) [a-z-]/;

/** The line without a collector's prefix, or the mark of a quotation. */
export function textAt(log: Log, index: number): string {
  return log.at(index).text.replace(/^>(?: |$)/, "");
}

/** Where someone left lines out. */
export function isElision(text: string): boolean {
  return ELISION.test(text.trim().slice(0, 100));
}

/** A command, or the fence around its output. Either ends what came before. */
export function isPrompt(text: string): boolean {
  return PROMPT.test(text);
}

export function indentOf(text: string): number {
  return text.search(/\S/);
}
