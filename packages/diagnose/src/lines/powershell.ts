// Windows PowerShell names the command before an error, wraps it to the console, and adds where it was called.
import { joinRows, type Row } from "./row.js";

const COMMAND = /^\S{1,200} : /;
const TRAILER = /^At \S.{0,300}:\d+ char:\d+\s*$|^\s*\+ (?:CategoryInfo|FullyQualifiedErrorId) *:/;
const LAST = /^\s*\+ FullyQualifiedErrorId *:/;
const REACH = 30;
const NARROWEST = 60;

/** Each of its errors on one line. Around a program's own words, the wrapper says nothing and is left out. */
export function withoutPowerShell(rows: Row[]): Row[] {
  const mended: Row[] = [];
  for (let at = 0; at < rows.length; ) {
    const error = COMMAND.test(rows[at]?.text ?? "") ? errorIn(rows.slice(at, at + REACH)) : undefined;
    mended.push(...(error?.rows ?? rows.slice(at, at + 1)));
    at += error?.length ?? 1;
  }
  return mended;
}

/** The error that `rows` start with, and how many of them it stands for. */
function errorIn(rows: Row[]): { rows: Row[]; length: number } | undefined {
  const next = rows.findIndex(({ text }, at) => at > 0 && COMMAND.test(text));
  const own = next < 0 ? rows : rows.slice(0, next);
  const trailer = own.findIndex(({ text }) => TRAILER.test(text));
  if (trailer < 0) return undefined;
  const message = unwrapped(own.slice(0, trailer));
  const last = own.findIndex(({ text }) => LAST.test(text));
  if (!own[last]?.text.includes("NativeCommandError")) return { rows: message, length: trailer };
  const said = message.map((row, at) => (at === 0 ? { ...row, text: row.text.replace(COMMAND, "") } : row));
  // The program's other lines follow, after an empty one.
  return { rows: said, length: last + (own[last + 1]?.text.trim() === "" ? 2 : 1) };
}

/** It breaks after a space, which a paste may have lost, and inside a word only if that fills a line. */
function unwrapped(rows: Row[]): Row[] {
  const texts = rows.map(({ text }) => text);
  const width = Math.max(NARROWEST, ...texts.map(({ length }) => length));
  const full = texts.slice(0, -1);
  // Older versions cut every line at the same column.
  const isCut = full.length > 1 && full.every(({ length }) => length === width);
  return joinRows(rows, (at) => {
    const [line = "", next = ""] = texts.slice(at, at + 2);
    const [word = ""] = next.split(" ", 1);
    if (isCut) return "";
    if (word === "" || line.length + word.length + 2 < width) return undefined;
    return line.endsWith(" ") || (line.length === width && !line.includes(" ")) ? "" : " ";
  });
}
