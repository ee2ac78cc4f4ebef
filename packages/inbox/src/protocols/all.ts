import type { Protocol } from "./protocol.js";

export const PROTOCOLS: Protocol[] = [];
