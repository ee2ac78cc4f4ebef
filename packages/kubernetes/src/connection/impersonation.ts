import { type Access, invalidConfig } from "./access.js";

export function impersonationHeaders({ user, source }: Access): Record<string, string[]> {
  if (!user.impersonation) return {};
  const { user: name, uid, groups, extra } = user.impersonation;
  const headers = new Map([
    ["impersonate-user", [name]],
    ["impersonate-uid", uid ? [uid] : []],
    ["impersonate-group", groups],
  ]);
  for (const [key, values] of Object.entries(extra)) {
    // The server reads keys without their case, so two may turn out to be one.
    const header = `impersonate-extra-${escapeKey(key)}`.toLowerCase();
    headers.set(header, [...(headers.get(header) ?? []), ...values]);
  }

  const toBytes = (value: string): string => {
    if (!/\p{Cc}/u.test(value)) return Buffer.from(value).toString("latin1");
    throw invalidConfig(
      `${source}: ${JSON.stringify(value)} cannot be impersonated: it has a control character`,
    );
  };
  return Object.fromEntries([...headers].map(([header, values]) => [header, values.map(toBytes)]));
}

/** Of what `encodeURIComponent` leaves, only brackets may not stand in a header's name. */
function escapeKey(key: string): string {
  return encodeURIComponent(key).replaceAll("(", "%28").replaceAll(")", "%29");
}
