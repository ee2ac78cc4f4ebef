import { hash } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { z } from "zod";

const checksum = z.string().regex(/^sha(?:256|512)-[\da-f]+$/i, "must be sha256-HEX or sha512-HEX");
const resource = z.object({
  source: z.string().nullish(),
  compression: z.enum(["", "gzip"]).nullish(),
  verification: z.object({ hash: checksum.nullish() }).nullish(),
});

/** A file's `contents`, as bytes. */
export const contents = resource.transform((given, context) => {
  if (typeof given.source !== "string") return undefined;
  const decoded = given.source === "" ? Buffer.alloc(0) : decodeContents(given);
  if (typeof decoded !== "string") return decoded;
  context.addIssue({ code: "custom", path: ["source"], message: decoded });
  return z.NEVER;
});

const MAX_BYTES = 64 * 2 ** 20;

/** The bytes of a `data:` URL, or what is wrong with it. A problem never quotes the contents. */
function decodeContents({ source, compression, verification }: z.infer<typeof resource>): Buffer | string {
  const [header, mediaType = ""] = /^data:([^,]*),/i.exec(source ?? "") ?? [];
  if (!source || !header) return 'must be a data: URL, such as "data:,hello%0A"';
  const data = source.slice(header.length);
  if (/%(?![\da-f]{2})/i.test(data)) return "has a % that is not an escape; write it as %25";
  const unescaped = Buffer.from(data)
    .toString("latin1")
    .replace(/%(..)/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));

  let bytes = Buffer.from(unescaped, "latin1");
  if (/;base64$/i.test(mediaType)) {
    const digits = unescaped.replace(/\s/g, "").replace(/={1,2}$/, "");
    if (/[^a-z\d+/]/i.test(digits) || digits.length % 4 === 1) return "is not valid base64";
    bytes = Buffer.from(digits, "base64");
  }
  if (compression === "gzip") {
    try {
      bytes = gunzipSync(bytes, { maxOutputLength: MAX_BYTES });
    } catch (error) {
      return error instanceof RangeError ? "unpacks to more than the limit of 64 MiB" : "is not valid gzip";
    }
  }
  const [algorithm, sum] = verification?.hash?.split("-") ?? [];
  if (algorithm && hash(algorithm, bytes) !== sum?.toLowerCase()) return "does not match verification.hash";
  return bytes;
}
