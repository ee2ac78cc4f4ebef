import type { CompiledRule } from "../rule.js";

export const clouds: CompiledRule[] = [];
