import { randomInt } from "node:crypto";

const LETTERS = "bcdfghjklmnpqrstvwxz2456789";

/** Five characters, as Kubernetes puts at the end of a pod's name. */
export function randomSuffix(): string {
  return Array.from({ length: 5 }, () => LETTERS[randomInt(LETTERS.length)]).join("");
}
