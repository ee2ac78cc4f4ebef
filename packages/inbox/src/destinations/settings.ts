import { isLoopback } from "@failform/runtime/loopback";
import { z } from "zod";

// No message here repeats a value, which may be a secret.

export type OneOrMore<T> = T | readonly T[];

export function oneOrMore<T>(item: z.ZodType<T>): z.ZodType<OneOrMore<T>> {
  return z.union([item, z.array(item).min(1, "must not be an empty list")]);
}

export function listOf<T extends string>(values: OneOrMore<T>): readonly T[] {
  return typeof values === "string" ? [values] : values;
}

export function isHttpUrl(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(text);
}

export const httpUrl: z.ZodType<string> = z.string().refine(isHttpUrl, "must be an http:// or https:// URL");

/** For a service whose URL or request holds its secret. */
export const httpsUrl: z.ZodType<string> = z
  .string()
  .refine(
    (text) => isHttpUrl(text) && (new URL(text).protocol === "https:" || isLoopback(new URL(text).hostname)),
    "must be an https:// URL",
  );
