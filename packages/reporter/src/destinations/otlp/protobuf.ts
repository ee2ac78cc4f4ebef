// OTLP's binary encoding. The numbers are those of the fields in opentelemetry-proto.
import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import type { Attribute, LogRecord, ResourceLogs } from "./logs.js";

const { LengthDelimited, Varint, Bit32, Bit64 } = WireType;

/** An `ExportLogsServiceRequest`. */
export function encodeRequest(resourceLogs: ResourceLogs[]): Uint8Array {
  const writer = new BinaryWriter();
  for (const { resource, scopeLogs } of resourceLogs) {
    const [{ scope, logRecords }] = scopeLogs;
    nest(writer, 1, () => {
      nest(writer, 1, () => writeAttributes(writer, 1, resource.attributes));
      nest(writer, 2, () => {
        nest(writer, 1, () => writer.tag(1, LengthDelimited).string(scope.name));
        nest(writer, 2, () => writeRecord(writer, logRecords[0]));
      });
    });
  }
  return writer.finish();
}

/** An `ExportLogsServiceResponse`, as its JSON would be. */
export function decodeResponse(bytes: Uint8Array): object {
  const partial = find(bytes, 1, LengthDelimited, (reader) => reader.bytes()) ?? new Uint8Array();
  return {
    partialSuccess: {
      rejectedLogRecords: find(partial, 1, Varint, (reader) => String(reader.int64())),
      errorMessage: find(partial, 2, LengthDelimited, (reader) => reader.string()),
    },
  };
}

/** The `google.rpc.Status` that comes with a failure. */
export function decodeStatus(bytes: Uint8Array): object {
  return { message: find(bytes, 2, LengthDelimited, (reader) => reader.string()) };
}

function writeRecord(writer: BinaryWriter, record: LogRecord): void {
  writer.tag(1, Bit64).fixed64(record.timeUnixNano);
  writer.tag(2, Varint).int32(record.severityNumber);
  writer.tag(3, LengthDelimited).string(record.severityText);
  nest(writer, 5, () => writer.tag(1, LengthDelimited).string(record.body.stringValue));
  writeAttributes(writer, 6, record.attributes);
  if (record.flags !== undefined) writer.tag(8, Bit32).fixed32(record.flags);
  if (record.traceId) writer.tag(9, LengthDelimited).bytes(Buffer.from(record.traceId, "hex"));
  if (record.spanId) writer.tag(10, LengthDelimited).bytes(Buffer.from(record.spanId, "hex"));
  writer.tag(11, Bit64).fixed64(record.observedTimeUnixNano);
}

function writeAttributes(writer: BinaryWriter, number: number, attributes: Attribute[]): void {
  for (const { key, value } of attributes) {
    nest(writer, number, () => {
      writer.tag(1, LengthDelimited).string(key);
      nest(writer, 2, () => {
        if ("intValue" in value) writer.tag(3, Varint).int64(value.intValue);
        else if ("boolValue" in value) writer.tag(2, Varint).bool(value.boolValue);
        else writer.tag(1, LengthDelimited).string(value.stringValue);
      });
    });
  }
}

function nest(writer: BinaryWriter, number: number, writeFields: () => void): void {
  writer.tag(number, LengthDelimited).fork();
  writeFields();
  writer.join();
}

function find<T>(
  bytes: Uint8Array,
  number: number,
  type: WireType,
  read: (reader: BinaryReader) => T,
): T | undefined {
  const reader = new BinaryReader(bytes);
  try {
    while (reader.pos < reader.len) {
      const [foundNumber, foundType] = reader.tag();
      if (foundNumber === number && foundType === type) return read(reader);
      reader.skip(foundType, foundNumber);
    }
  } catch {
    // A garbled body leaves the status to go by. Sending again would repeat what was taken.
  }
  return undefined;
}
