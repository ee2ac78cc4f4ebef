import type { CommandOptions } from "./options.js";

// The parent reports for its children, and its credentials are not theirs.
const PRIVATE = /^FAILFORM_(?:REPORT|DATABASE)/;

export function childEnvironment(
  options: CommandOptions,
  errorFile: string | undefined,
): Record<string, string> {
  const inherited = options.inheritEnv === false ? {} : process.env;
  const merged: Record<string, string | undefined> = {
    ...inherited,
    ...options.env,
    FAILFORM_ERROR_FILE: errorFile,
  };
  const environment: Record<string, string> = {};
  for (const [name, value] of Object.entries(merged)) {
    if (value !== undefined && !(PRIVATE.test(name) && value === process.env[name]))
      environment[name] = value;
  }
  return environment;
}

/** For the system's own tools, which must be found whatever the PATH is. */
export function toolEnvironment(): Record<string, string> {
  return { PATH: `/usr/bin:/bin:${process.env.PATH}` };
}
