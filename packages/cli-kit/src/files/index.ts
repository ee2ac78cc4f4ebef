export type { FieldPath } from "./field-name.js";
export type { Literal } from "./literal.js";
export { parseDocuments, type ReadOptions, readDocument, readDocuments } from "./read.js";
export { type Position, Source } from "./source.js";
export { cannotRead, readText } from "./text.js";
