import type { Format } from "../format.js";

export const kubectlFormats: Format[] = [];
