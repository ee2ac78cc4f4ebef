import { InvalidArgumentError, Option } from "@commander-js/extra-typings";
import { durationMs } from "@failform/runtime/duration";

/** Seconds, or a duration such as `90s` or `1h30m`, as milliseconds. */
export function parseDuration(text: string): number {
  const ms = durationMs(text);
  if (ms === undefined)
    throw new InvalidArgumentError("Give seconds, or a duration such as 90s, 5m or 1h30m.");
  return ms;
}

export function parseCount(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("Give a whole number, 0 or more.");
  return Number(text);
}

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError("Give a port from 0 to 65535.");
  return Number(text);
}

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function hostOption(): Option<"--host <address>", undefined, string> {
  return new Option("--host <address>", "the address to listen on").default("127.0.0.1");
}

export function portOption(port: number): Option<"--port <number>", undefined, number, number> {
  return new Option("--port <number>", "the port to listen on; 0 takes a free one")
    .argParser(parsePort)
    .default(port);
}
