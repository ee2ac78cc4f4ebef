import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** UTF-8, or the UTF-16 that a byte order mark announces. Bytes that are neither become U+FFFD. */
export function toText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}
