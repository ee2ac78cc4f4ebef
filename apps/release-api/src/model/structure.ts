import type { Procfile, Structure } from "./records.js";

/** The process counts once `next` replaces `previous`, which is undefined before the first deploy. */
export function structureFor(current: Structure, previous: Procfile | undefined, next: Procfile): Structure {
  const front = frontType(next);
  const formerFront = previous && frontType(previous);
  const structure: Structure = {};
  for (const [type, count] of Object.entries(current)) structure[type] = hasType(next, type) ? count : 0;
  if (!formerFront) return { ...structure, [front]: 1 };
  if (formerFront === front) return structure;
  // Otherwise the app would be left with nothing behind its address.
  return { ...structure, [formerFront]: 0, [front]: current[formerFront] ?? 0 };
}

/** The type that gets the app's traffic. */
export function frontType(procfile: Procfile): "web" | "cmd" {
  return Object.hasOwn(procfile, "web") ? "web" : "cmd";
}

/** `cmd` is the image's own command, so every build has it. */
export function hasType(procfile: Procfile, type: string): boolean {
  return type === "cmd" || Object.hasOwn(procfile, type);
}
