import type { Format } from "./format.js";
import { kubectlFormats } from "./kubectl/formats.js";

/** Where two would claim a line, the earlier has it. */
export const FORMATS: Format[] = [...kubectlFormats];
