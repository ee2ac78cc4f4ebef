import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { field } from "@failform/runtime/json";

/** `pino({ serializers: { err: pinoSerializer } })` logs errors as masked, bounded envelopes. */
export function pinoSerializer(error: unknown): Envelope {
  // pino-http hands over what the standard serializer made, which keeps the original as `raw`.
  const raw = field(error, "raw");
  return toEnvelope(raw instanceof Error ? raw : error);
}
