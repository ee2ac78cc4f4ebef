import { withoutCommands } from "@failform/cli-kit";
import { summarize } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import { firstFew, oneLine } from "@failform/runtime/words";
import type { Cause } from "./cases.js";

// GitHub's limits: errors for each step, and characters for each message.
const MOST_ERRORS = 10;
const MESSAGE_LENGTH = 4096;

/** GitHub's `::error` commands, a line for each cause. Those that it would drop share the last. */
export function annotationsOf(suite: string, causes: Cause[]): string[] {
  const own = causes.length > MOST_ERRORS ? causes.slice(0, MOST_ERRORS - 1) : causes;
  const lines = own.map((cause) => command(cause.title, messageOf(suite, cause)));
  const others = causes.slice(own.length).map(({ title, names }) => `${firstFew(names, 3)}: ${title}`);
  if (others.length > 0) lines.push(command(`${suite}: ${others.length} more causes`, others.join("\n")));
  return lines;
}

export function isAnnotatedIn(output: string, { title }: Cause): boolean {
  return output.includes(`\n${command(title, "")}`);
}

function messageOf(suite: string, { error, hint, names }: Cause): string {
  const advice = hint ? ` — hint: ${oneLine(hint, 500)}` : "";
  const lead = `${summarize(error, 600)}${advice}\nFailed in ${suite}: `;
  let count = names.length;
  while (count > 1 && lead.length + firstFew(names, count).length > MESSAGE_LENGTH) count--;
  return lead + firstFew(names, count);
}

function command(title: string, message: string): string {
  // The message is also put in the log, line by line.
  const data = shorten(withoutCommands(message), MESSAGE_LENGTH).replace(/[%\r\n]/g, encodeURIComponent);
  return `::error title=${withoutCommands(title).replace(/[%\r\n:,]/g, encodeURIComponent)}::${data}`;
}
