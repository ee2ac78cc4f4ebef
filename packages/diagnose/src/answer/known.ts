import type { Envelope } from "@failform/error-envelope";
import { addressIn, hostIn } from "../catalogue/address.js";
import { imageFacts } from "../catalogue/image.js";
import type { Recognition } from "../catalogue/recognise.js";
import { PLACEHOLDER } from "../catalogue/rule.js";

export interface Known extends Pick<Envelope, "name" | "code" | "retryable" | "fault" | "hint" | "details"> {
  /** The root, where it is not the whole text: our wording if its target is named, or the attempt that counts. */
  message?: string;
}

type Facts = Partial<Record<string, string>>;

/** What a rule says about a failure. `near` may name its image or address: the message first, then what is around it. */
export function knownFacts({ rule, match, from, attempt, others = [] }: Recognition, near: string[]): Known {
  const { name, retryable, fault } = rule;
  const code = rule.code ?? name.replace(/(?<=[a-z\d])(?=[A-Z])/g, "_").toUpperCase();
  const texts = attempt ? [attempt, ...near] : near;
  let facts: Facts = { ...match.groups };
  if (from !== "user" && rule.message)
    facts = from === "pulls" ? pullFacts(texts) : networkFacts(texts, rule.message);
  const fill = (template: string): string =>
    template.replace(PLACEHOLDER, (whole, key) => facts[key] ?? whole);
  const isComplete = [...(rule.message ?? "").matchAll(PLACEHOLDER)].every(([, key = ""]) => facts[key]);
  const message = rule.message && isComplete ? fill(rule.message) : attempt;
  const alsoTried = [...new Set(others.map((other) => knownFacts(other, near).message))]
    .filter((other) => other !== message)
    .join("; ");
  const details = Object.fromEntries(
    Object.entries({ ...(alsoTried && { alsoTried }), ...facts }).flatMap(([key, value]) =>
      value && key !== "repository" ? [[key, value]] : [],
    ),
  );
  return { name, code, retryable, fault, hint: rule.hint && fill(rule.hint), details, message };
}

function pullFacts(texts: string[]): Facts {
  const all = texts.map(imageFacts);
  const registry = all.find((facts) => facts.registry)?.registry;
  // An earlier line may be about another pull.
  return { ...all.find((facts) => facts.image && facts.registry === registry), registry };
}

function networkFacts(texts: string[], template: string): Facts {
  if (template.includes("{address}")) return { address: texts.map(addressIn).find(Boolean) };
  return { host: texts.map(hostIn).find(Boolean) };
}
