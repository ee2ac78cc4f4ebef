export type { FieldPath } from "./field-name.js";
export type { Literal } from "./literal.js";
export { parseDocuments, readDocument, readDocuments } from "./read.js";
export { Source } from "./source.js";
export { cannotRead, readText } from "./text.js";
