// Testflinger's connectors treat commands that hold `{{` as a Python format string.

import type { Failure } from "@failform/error-envelope";
import { failures } from "../../failures/table.js";
import { pythonRepr } from "../../python-repr.js";

const NAME = String.raw`(?<name>(?:[^{}:![]|\[[^\]{}]*\])*)`;
const CONVERSION = "(?:!(?<conversion>.))?";
const FORMAT = String.raw`(?::(?<format>(?:[^{}]|\{[^{}]*\})*))?`;
const BRACES = new RegExp(String.raw`\{\{|\}\}|\{${NAME}${CONVERSION}${FORMAT}\}|[{}]`, "gs");

/** `{device_ip}` and `{env[KEY]}` become the device's settings, and `{{` one brace. `${HOME}` stays. */
export function expandTemplate(commands: string, settings: object): string {
  const expand = (whole: string, name?: string, conversion?: string, format?: string): string => {
    if (whole === "{{" || whole === "}}") return whole.charAt(0);
    if (name === undefined) throw refusal(`a single ${whole} is not part of a field`);
    if (!Object.hasOwn(settings, name.replace(/[.[].*/s, "")))
      return format?.includes("{") ? whole.replace(format, () => expandTemplate(format, settings)) : whole;
    const value = lookUp(name, settings);
    if (value === undefined) throw refusal(`the device has no setting ${whole}`);
    if (format || !["s", "r", undefined].includes(conversion))
      throw refusal(`${whole} has a format, which is not implemented`);
    return typeof value === "string" && conversion !== "r" ? value : pythonRepr(value);
  };
  return commands.replace(BRACES, expand);
}

function lookUp(name: string, settings: object): unknown {
  return name
    .split(/\]\[|\[|\]$/)
    .filter(Boolean)
    .reduce<unknown>(
      (parent, key) => (Object.hasOwn(Object(parent), key) ? Reflect.get(Object(parent), key) : undefined),
      settings,
    );
}

function refusal(problem: string): Failure {
  const message = `test_data.test_cmds holds {{, which makes it a template, and ${problem}`;
  return failures.error("InvalidJob", message, {
    hint: "double every brace that is meant as one, or remove the {{ and use $DEVICE_IP and the like",
  });
}
