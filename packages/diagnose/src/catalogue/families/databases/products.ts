import type { ServerKind } from "../../../culprit/server.js";
import type { Wordings } from "../../../patterns.js";
import type { CompiledRule } from "../../rule.js";

export const SERVERS = {
  postgres: { product: "PostgreSQL", port: "5432" },
  mysql: { product: "MySQL", port: "3306" },
  redis: { product: "Redis", port: "6379" },
  mongodb: { product: "MongoDB", port: "27017" },
  kafka: { product: "Kafka", port: "9092" },
} satisfies Record<string, ServerKind>;

/** A rule for each product, as its wording shows which port to assume, and what kind of server said it. */
export function forEach(
  wordings: Partial<Record<keyof typeof SERVERS, Wordings>>,
  make: (fields: { match: Wordings; server: ServerKind }) => CompiledRule,
): CompiledRule[] {
  const matches = new Map(Object.entries(wordings));
  return Object.entries(SERVERS).flatMap(([product, server]) => {
    const match = matches.get(product);
    return match ? make({ match, server }) : [];
  });
}

export const PASSWORD_HINT =
  "Check the password in the client's settings, and whether it was changed on the server.";
