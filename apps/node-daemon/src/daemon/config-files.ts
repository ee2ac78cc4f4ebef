import { statSync } from "node:fs";
import { digestOf, type Expectation, expectationOf } from "../config/expectation.js";
import type { Config } from "../config/merge.js";
import { configFiles, readConfig } from "../config/read.js";

export interface Loaded {
  config: Config;
  expected: Expectation;
  digest: string;
}

export type LoadConfig = () => Promise<Loaded>;

/** Gives a function that reads the configs again only when their files have changed. */
export function configLoader(paths: string[], role?: string, warn?: (line: string) => void): LoadConfig {
  let known: (Loaded & { version: string }) | undefined;
  return async () => {
    const version = JSON.stringify(
      configFiles(paths).map((file) => {
        const stats = statSync(file, { throwIfNoEntry: false });
        return [file, stats?.ino, stats?.size, stats?.ctimeMs];
      }),
    );
    if (known?.version !== version) {
      const config = await readConfig(paths, role, warn);
      known = { version, config, expected: expectationOf(config), digest: digestOf(config) };
    }
    return known;
  };
}
