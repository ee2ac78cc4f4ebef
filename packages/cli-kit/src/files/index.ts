export { parseDocuments, type ReadOptions, readDocument, readDocuments } from "./read.js";
export { type FieldPath, type Position, Source } from "./source.js";
export { cannotRead, readText } from "./text.js";
