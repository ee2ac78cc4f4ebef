import { readFileSync } from "node:fs";
import { Failure, type FailureOptions, toEnvelope } from "@failform/error-envelope";
import type { Cluster, User } from "@kubernetes/client-node";

/** Where a cluster is and who we are there, before any file of it has been read. */
export interface Access {
  /** Where these settings came from, for messages. */
  source: string;
  cluster: Cluster;
  user: User;
  tokenFile?: string;
  namespace?: string;
}

export function invalidConfig(message: string, options: FailureOptions = {}): Failure {
  return new Failure("InvalidKubeconfig", message, {
    phase: "connect",
    fault: "user",
    retryable: false,
    ...options,
  });
}

export function readSetting(file: string, what: string, source: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw invalidConfig(`${source}: cannot read the ${what}`, { cause: toEnvelope(error, { stack: false }) });
  }
}
