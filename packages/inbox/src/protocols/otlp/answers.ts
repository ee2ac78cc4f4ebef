// An answer is in the encoding of its request.
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import type { Refusal } from "../../ingest/parts.js";
import type { Answer, Outcome, Sent } from "../protocol.js";

export const JSON_TYPE = "application/json";
export const PROTOBUF_TYPE = "application/x-protobuf";

const { Varint, LengthDelimited } = WireType;
const MAX_REASONS = 5;

type Headers = Pick<Sent, "headers">;

export function mediaTypeOf({ headers }: Headers): string | undefined {
  return headers["content-type"]?.split(";")[0]?.trim().toLowerCase();
}

/** An `Export…ServiceResponse`. `countName` is what its JSON calls the number of rejected items. */
export function exportResponse(countName: string, { rejections, rejected }: Outcome, sent: Headers): Answer {
  const writer = new BinaryWriter();
  if (rejections === 0) return answer(200, sent, {}, writer);
  const errorMessage = [...new Set(rejected.map(({ detail }) => detail))].slice(0, MAX_REASONS).join("; ");
  writer.tag(1, LengthDelimited).fork();
  writer.tag(1, Varint).int64(rejections).tag(2, LengthDelimited).string(errorMessage).join();
  return answer(200, sent, { partialSuccess: { [countName]: String(rejections), errorMessage } }, writer);
}

/** A `google.rpc.Status`, whose code OTLP does not use. */
export function statusResponse({ status, detail }: Refusal, sent: Headers): Answer {
  return answer(status, sent, { message: detail }, new BinaryWriter().tag(2, LengthDelimited).string(detail));
}

function answer(status: number, sent: Headers, json: object, protobuf: BinaryWriter): Answer {
  // As bytes, since Fastify would add a charset to JSON, and the type must be the request's.
  return mediaTypeOf(sent) === JSON_TYPE
    ? { status, headers: { "content-type": JSON_TYPE }, body: Buffer.from(JSON.stringify(json)) }
    : { status, headers: { "content-type": PROTOBUF_TYPE }, body: protobuf.finish() };
}
