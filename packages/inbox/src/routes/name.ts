// Emoji and some scripts are written with the two joiners.
const PRINTABLE = /^(?:[^\p{C}\p{Zl}\p{Zp}]|\p{Join_Control}){1,100}$/u;

/** Whether it can stand for a route or a person in a line of a log. */
export function isName(name: unknown): boolean {
  return typeof name === "string" && name.trim() !== "" && PRINTABLE.test(name);
}
