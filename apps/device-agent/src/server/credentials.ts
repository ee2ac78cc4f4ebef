import { existsSync } from "node:fs";
import { readDocument } from "@failform/cli-kit/files";
import { z } from "zod";

const tokenFileSchema = z.looseObject({ refresh_token: z.string().min(1, "must not be empty") });

/** Read for each refresh, since labs renew the file under a running agent. Without one it is anonymous. */
export async function readRefreshToken(path: string): Promise<string | undefined> {
  return existsSync(path) ? (await readDocument(path)).parse(tokenFileSchema).refresh_token : undefined;
}
