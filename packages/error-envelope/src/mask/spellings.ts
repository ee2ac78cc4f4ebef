// The ways in which programs print a secret. Encoders differ in which characters they escape, and how,
// so a spelling is not one string: it has the choices for each character.
import { clean } from "../text/clean.js";

export interface Spelling {
  secret: string;
  /** What may stand at each place. */
  places: string[][];
  /** What is too short to be told from a part of another word counts only at a word's edges. */
  startsWord: boolean;
  endsWord: boolean;
}

/** From this length a secret is masked wherever it stands, and below it only as a word of its own. */
export const DISTINCT_LENGTH = 6;
const DISTINCT_LINE = 16;

// What a switch such as `USE_TOKEN` is set to, and what is masked already.
const NO_SECRET = /^(?:.?|-?\d\d?|true|false|yes|no|on|off|none|null|nil|auto|unset|\*+)$/isu;

const ENTITIES: Record<string, string[]> = {
  "&": ["&amp;"],
  "<": ["&lt;"],
  ">": ["&gt;"],
  '"': ["&quot;"],
  "'": ["&apos;"],
};
// In a form, on a terminal, and in the quotes of a shell, SQL or CSV.
const STAND_INS: Record<string, string[]> = {
  " ": ["+"],
  "\n": ["\r\n", "%0D%0A"],
  "'": ["'\\''", `'"'"'`, "''"],
  '"': ['""'],
};
const URL_SAFE: Record<string, string[]> = { "+": ["-"], "/": ["_"] };
// What comes before a secret, such as a user's name, shifts it in base64's groups of three bytes.
const SHIFTS = [0, 1, 2];
// What most encoders escape, and what JavaScript does.
const URL_ESCAPED = [/[^\w.~-]/g, /[^\w.~!*'()-]/g];
const LINE_BREAKS = ["", "\n", "\r\n", "\\n"];

export function spellingsOf(secret: string): Spelling[] {
  // Shells drop a final newline, and `sanitize` drops control characters.
  const whole = secret.trim();
  if (NO_SECRET.test(whole)) return [];
  // A log that is read by lines, or cut, may hold only some lines of a key.
  const lines = whole
    .split("\n")
    .filter((line) => line.trim().length >= DISTINCT_LINE && !/^-----/.test(line));
  const texts = new Set([whole, clean(whole), ...lines].map((text) => text.trim()));
  const plain = [...texts]
    .filter((text) => !NO_SECRET.test(text))
    .map((text) => {
      const isShort = text.length < DISTINCT_LENGTH;
      return { places: placesOf(text), startsWord: isShort, endsWord: isShort };
    });
  const encoded = whole.length < DISTINCT_LENGTH ? shortInBase64(whole) : longInBase64(whole);
  return [...plain, ...encoded].map((spelling) => ({ ...spelling, secret }));
}

/** Anywhere in what was encoded, which may be a URL or JSON: a Kubernetes Secret often holds those. */
function longInBase64(text: string): Omit<Spelling, "secret">[] {
  const bytes = bytesOf(text);
  const inUrl = URL_ESCAPED.map((marks) => bytes.replace(marks, (mark) => inHex(mark, "%", 2)[0]));
  return [...new Set([bytes, ...inUrl, bytesOf(inJson(text))])].flatMap((content) =>
    SHIFTS.map((shift) => {
      const { digits, endings } = inBase64(content, shift);
      return { places: [...digits, ["", ...endings]], startsWord: false, endsWord: false };
    }),
  );
}

/** Alone, or as the end of `user:password`. Anywhere else, its few digits could be those of any data. */
function shortInBase64(text: string): Omit<Spelling, "secret">[] {
  const bytes = bytesOf(text);
  const inLogin = SHIFTS.map((shift) => ({ ...inBase64(`:${bytes}`, shift), startsWord: false }));
  return [{ ...inBase64(bytes, 0), startsWord: true }, ...inLogin].map(({ digits, endings, startsWord }) => ({
    places: [...digits, endings],
    startsWord,
    endsWord: true,
  }));
}

/** A run of one mark is one place: each of many backslashes could be one, two or four. */
function placesOf(text: string): string[][] {
  // A long run at the start tells nothing, and would be compared again from each character of another.
  const shortened = text.replace(/^([^a-zA-Z\d])\1+(?=\1{16})/u, "");
  return Array.from(shortened.matchAll(/([^a-zA-Z\d])\1+|./gsu), ([run, mark]) =>
    mark ? formsOf(mark).map((form) => form.repeat(run.length / mark.length)) : formsOf(run),
  );
}

/** In URLs, JSON, HTML and the like, and in those inside a URL or JSON. */
const formsOf = remembered((character) => {
  if (/[a-z\d]/i.test(character)) return [character];
  const bytes = bytesOf(character);
  const point = character.codePointAt(0) ?? 0;
  const once = [
    character,
    // As output is read before it is decoded.
    bytes,
    `\\${character}`,
    inJson(character),
    ...inHex(bytes, "%", 2),
    ...inHex(bytes, "\\x", 2),
    ...inHex(character, "\\u", 4),
    // As Python and Go quote it.
    point < 0x100 ? inHex(character, "\\x", 2)[1] : `\\U${point.toString(16).padStart(8, "0")}`,
    // As `set -x` and git do, where no locale is set.
    bytes.replace(/./gs, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`),
    `&#${point};`,
    `&#${String(point).padStart(3, "0")};`,
    ...[point.toString(16), point.toString(16).toUpperCase()].map((hex) => `&#x${hex};`),
    ...(ENTITIES[character] ?? []),
    ...(STAND_INS[character] ?? []),
  ];
  const twice = once.flatMap((form) => [
    inJson(form),
    form.replace(/[%\\"+]/g, (mark) => inHex(mark, "%", 2)[0]),
  ]);
  return [...new Set([...once, ...twice])];
});

const digitFormsOf = remembered((digit) => [...formsOf(digit), ...(URL_SAFE[digit] ?? [])]);
const wrappedFormsOf = remembered((digit) =>
  LINE_BREAKS.flatMap((before) => digitFormsOf(digit).map((form) => before + form)),
);

/** The digits that depend on the secret alone, and what follows them if the encoding ends there. */
function inBase64(bytes: string, shift: number): { digits: string[][]; endings: string[] } {
  const shifted = "\0".repeat(shift) + bytes;
  const [from, to] = [Math.ceil((shift * 4) / 3), Math.floor((shifted.length * 4) / 3)];
  const digits = Array.from(btoa(shifted).slice(from, to), (digit, index) =>
    // Lines are wrapped between groups of four.
    index > 0 && (from + index) % 4 === 0 ? wrappedFormsOf(digit) : digitFormsOf(digit),
  );
  const endings = [shifted, `${shifted}\n`]
    .map((text) => btoa(text).slice(to))
    .flatMap((end) => [end, end.replace(/=+/, ""), encodeURIComponent(end)]);
  return { digits, endings };
}

/** Its UTF-8, a character for each byte. */
function bytesOf(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}

function inJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** In upper and in lower case. */
function inHex(text: string, prefix: string, width: number): [string, string] {
  const units = text.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(width, "0"));
  return [units.map((hex) => prefix + hex.toUpperCase()).join(""), prefix + units.join(prefix)];
}

function remembered(compute: (character: string) => string[]): (character: string) => string[] {
  const known = new Map<string, string[]>();
  return (character) => {
    const forms = known.get(character) ?? compute(character);
    if (known.size < 1000) known.set(character, forms);
    return forms;
  };
}
