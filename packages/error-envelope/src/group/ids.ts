import { anyOf, pattern } from "../text/pattern.js";

/** No token starts between two letters, and saying so first spares a search most positions. */
export const NOT_IN_WORD = /(?!(?<=[a-z])[a-z])/;
export const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/;
// Kubernetes makes name suffixes from an alphabet without vowels.
const SUFFIX_CHARACTER = /[b-df-hj-np-tv-xz24-9]/;
export const POD_SUFFIX = pattern`(?<=\w-)(?:${SUFFIX_CHARACTER}{6,10}-)?(?!https|..sql)${SUFFIX_CHARACTER}{5}(?![\w-]|[:./]\w)`;

const TIME = /\b\d{4}-\d\d-\d\d(?:T[\d:.+-]+Z?)?|\b\d\d:\d\d:[\d.]+/;
const HASH = /(?<![a-z\d])(?:[\da-f]{8,}|(?=[a-z]*\d+[a-z]+\d)[a-z\d]{8,})(?![a-z\d])/;
const NUMBER = /(?<![\w-])\d+(?:\.\d+)?(?:[a-z]{1,2})?\b|\d{4,}/;
const TEMPORARY_FOLDER = /(?<=\/tmp\/)(?:tmp\w+|[\w.-]+(?=\/))/;
const PORT_OR_TAG = /(?<=\w)[:@][\w.:-]+|\b\d+(?:\.\d+){3}\b/;
const IDS = [pattern`(${PORT_OR_TAG})`, TIME, UUID, POD_SUFFIX, HASH, NUMBER, TEMPORARY_FOLDER];
const ID = anyOf([pattern`${NOT_IN_WORD}${anyOf(IDS)}`], "gi");

/**
 * A name, such as a workload's or a command, without what is new in each run. `web-2` and `web:9` stay whole.
 *
 * @example
 * withoutIds("web-7d9f8c6b5-x2k4q"); // "web-#"
 */
export function withoutIds(name: string): string {
  return name.replace(ID, (_, kept) => kept ?? "#");
}
