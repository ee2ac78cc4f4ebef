import { InputError } from "@failform/cli-kit";
import { Failure } from "@failform/error-envelope";
import type { InboxOptions } from "@failform/inbox";

export interface CallFlags {
  webhook?: string;
  /** A path. */
  notify?: string;
  publicUrl?: string;
}

/** The plugin's options for who is called. A variable that is empty counts as unset. */
export async function callOptions({
  webhook,
  notify,
  publicUrl,
}: CallFlags): Promise<Pick<InboxOptions, "webhook" | "routes" | "publicUrl">> {
  const routes = notify ? await (await import("./routes-file.js")).readRoutes(notify) : undefined;
  return { webhook: webhook || undefined, routes, publicUrl: publicUrl || undefined };
}

/** An option that the library refuses came from a flag or a variable, so it exits as bad input does. */
export function rethrowAsInput(error: unknown): never {
  if (!(error instanceof Failure) || error.phase !== "input") throw error;
  throw InputError.from({ name: error.name, message: error.message, hint: error.hint });
}
