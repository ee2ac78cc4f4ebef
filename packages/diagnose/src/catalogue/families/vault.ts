import { rule } from "../built-in-rule.js";

/** HashiCorp Vault and OpenBao, whose words would else pass for a file's or an outage's. */
export const vault = [
  rule("VaultSealed", {
    match: /Vault is sealed/,
    hint: "Unseal it with `vault operator unseal`, or see in its log why auto-unseal failed.",
  }),
  rule("VaultAccessDenied", {
    match: /Code: 403\. Errors:.{0,80}permission denied|^\* permission denied$/,
    hint: "The token has expired, or its policies do not cover the path: see `vault token capabilities`. A KV v2 path has data/ in it.",
  }),
];
