import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** UTF-8, or the UTF-16 that a byte order mark announces. Bytes that are neither become U+FFFD. */
export function toText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** The encoding that `toText` would choose, for the `TextDecoder` of a stream. It needs the first two bytes. */
export function encodingOf(start: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  return getBOMEncoding(start) ?? "utf-8";
}
