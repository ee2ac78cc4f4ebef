// What fills the placeholders of the catalogue's rules.
import { type CompiledRule, placeholdersIn } from "../catalogue/rule.js";
import type { Clue, Facts } from "../culprit/clue.js";
import { fileIn, folderIn } from "../culprit/files.js";
import { imageFacts } from "../culprit/image.js";
import { lookedUpIn, serverFacts } from "../culprit/server.js";
import { addressOf, serverAt } from "../culprit/servers.js";

const URL_WITHOUT_QUERY = /\bhttps?:\/\/(?:[^\s/@]{0,200}@)?([^\s/"']+)([^\s"'?#]*?)[:.,]?(?=$|[\s"'?#])/;
const ID_IN_URL = /(?<=\/)(?:\d+|[\da-f-]{16,})(?=\/|$)/g;
// Where Docker Hub's images are really asked for.
const DOCKER_HUB = "registry-1.docker.io";

export function generalFacts(rule: CompiledRule, clues: Clue[]): Facts {
  const names = rule.names?.exec(clues[0]?.text ?? "");
  return {
    name: names?.slice(1).filter(Boolean).join(" "),
    ...rule.read?.(clues),
    ...placeFacts(rule, clues),
  };
}

/** The server, file or URL, if the rule's message or culprit asks for one. */
function placeFacts(rule: CompiledRule, clues: Clue[]): Facts {
  const keys = [...placeholdersIn(rule.message), ...placeholdersIn(rule.culprit)];
  const wants = (key: string): boolean => keys.includes(key);
  if (wants("address")) {
    const { address, dialled, host } = serverFacts(clues, rule.server ?? {});
    return { address, dialled, host: wants("host") ? host : undefined };
  }
  if (wants("host")) return { host: lookedUpIn(clues) };
  if (wants("file")) return { file: fileIn(clues) };
  if (wants("folder")) return { folder: folderIn(clues) };
  return wants("url") ? { url: urlIn(clues) } : {};
}

export function pullFacts(clues: Clue[]): Facts {
  const all = clues.map(({ text }) => imageFacts(text));
  const registry = all.find((facts) => facts.registry)?.registry;
  // An earlier line may be about another pull.
  const image = all.find((facts) => facts.image && facts.registry === registry);
  const { address, dialled } = registry ? serverFacts(clues.slice(0, 1), {}) : {};
  const isSame = registry && address === asCulprits({ registry }).registry;
  return { ...image, registry, dialled: isSame ? dialled : undefined };
}

/** A registry is the same culprit to a runtime as to curl, however each spells it. */
export function asCulprits(facts: Facts): Facts {
  const { registry, image, repository } = facts;
  const server = registry ? serverAt(registry === "docker.io" ? DOCKER_HUB : registry, "443") : undefined;
  const local = (name?: string): string | undefined =>
    name?.replace(/^(?:127\.0\.0\.1|\[::1\])(?=[:/])/, "localhost");
  return {
    registry: server && addressOf(server),
    host: server?.host,
    image: local(image),
    repository: local(repository),
    name: facts.name,
  };
}

function urlIn(clues: Clue[]): string | undefined {
  const texts = clues.flatMap(({ text, details }) => [text, `${details?.url ?? details?.command ?? ""}`]);
  const [, server, path = ""] =
    texts.map((text) => URL_WITHOUT_QUERY.exec(text.slice(0, 1200))).find(Boolean) ?? [];
  // wget gives the URL too far above its failure.
  if (!server) return serverFacts(clues, {}).address;
  return addressOf(serverAt(server)) + path.replace(ID_IN_URL, "#");
}
