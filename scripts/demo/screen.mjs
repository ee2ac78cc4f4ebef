import { render } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";

const { isTTY, columns } = process.stdout;
const color = isTTY && !process.env.NO_COLOR;

/** @param {string} title */
export function heading(title) {
  console.log(`\n${styled("1;4", title)}`);
}

/** @param {string} command */
export function showCommand(command) {
  console.log(`${styled("2", "$")} ${styled("32", command)}\n`);
}

/** @param {import("@failform/error-envelope").Envelope | Error | null} failure */
export function showOutcome(failure) {
  console.log(failure ? render(failure, { color, width: columns || undefined }) : "It succeeded.");
}

/** @param {string} text */
export function note(text) {
  console.log(sanitize(text));
}

/**
 * @param {string} code
 * @param {string} text
 */
function styled(code, text) {
  return color ? `\x1b[${code}m${text}\x1b[0m` : text;
}
