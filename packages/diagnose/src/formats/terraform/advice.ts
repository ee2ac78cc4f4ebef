import { mistake } from "../../failures/outlooks.js";
import type { Finding } from "../../finding/finding.js";
import { anyOf } from "../../patterns.js";

// The summaries of errors that Terraform finds in a configuration, without asking any provider's API.
const IN_CONFIGURATION = anyOf({
  unsupported: /^Unsupported (?:argument|attribute|block type|operator)|^Unexpected (?:attribute|block)/,
  missing: /^Missing (?:required (?:argument|attribute)|resource instance key|newline|item|attribute|map)/,
  references: /^Reference to (?:undeclared|unknown)|^Call to unknown function|^Self-referential|^Cycle: /,
  values:
    /^Invalid (?:value for|default value|index|reference|function argument|(?:count|for_each) argument)/,
  syntax: /^Invalid (?:expression|character|block definition|multi-line|template|operand|escape|legacy)/,
  kinds: /^Invalid (?:resource type|data source|(?:attribute )?combination|Attribute|provider configuration)/,
  types:
    /^Incorrect attribute value type|^Inconsistent conditional|^Unsuitable value|^Attempt to (?:get|index)/,
  blocks: /^Duplicate |^(?:Insufficient|Too many) \w+ blocks|^Conflicting configuration|^Unclosed /,
  others:
    /^Argument or block definition|^(?:Variables|Function calls) not allowed|^Output refers to sensitive/,
});

// Tried in order on `summary: detail`.
const ADVICE: [RegExp, Finding["advice"]][] = [
  [
    /^No value for required variable/,
    { ...mistake, hint: "Set it with -var, a .tfvars file or TF_VAR_name." },
  ],
  [
    /^(?:Module not installed|Backend initialization required|Required plugins are not installed)/,
    { ...mistake, hint: "Run `terraform init` or `tofu init` in this folder first." },
  ],
  [
    /^Inconsistent dependency lock file|^Failed to (?:query|resolve) .*: locked provider /,
    { ...mistake, hint: "Run `init -upgrade`, and commit .terraform.lock.hcl." },
  ],
  [
    /^Failed to (?:query|resolve) .*no available releases match/,
    { ...mistake, hint: "Make the version constraints agree. `terraform providers` shows who sets each." },
  ],
  [
    /^Unsupported (?:Terraform|OpenTofu) Core version/,
    { ...mistake, hint: "Use a version that required_version allows, or change that constraint." },
  ],
  [
    /^Instance cannot be destroyed/,
    { ...mistake, hint: "Avoid the change that replaces it, or remove prevent_destroy if that is meant." },
  ],
  [/^Saved plan is stale/, { ...mistake, hint: "The state has changed since the plan. Plan again." }],
  [
    /^Invalid (?:count|for_each) argument.*until apply/,
    {
      ...mistake,
      hint: "Use values that are known when planning, or first apply what they depend on with -target.",
    },
  ],
  [
    /^Unsupported (?:argument|block type)|^Invalid (?:resource type|data source)/,
    { ...mistake, hint: "Check its spelling, and that this version of the provider or module has it." },
  ],
  [IN_CONFIGURATION, { ...mistake, hint: "Correct the configuration or its variables, and plan again." }],
];
const OF_TERRAFORM = anyOf({
  init: /^Failed to (?:query available|install|resolve) provider|^Failed to (?:download module|get existing work)/,
  state: /^Error (?:acquiring|releasing) the state lock|^Failed to (?:load|save|persist) (?:state|plugin)/,
  providers: /^Provider (?:produced|configuration not present)|^Incompatible provider|provisioner error$/,
  others: /^Backend configuration changed|^No valid credential sources found$|^Plugin did not respond/,
});

export function adviceFor(summary: string, detail: string): Finding["advice"] {
  const text = `${summary}: ${detail}`.slice(0, 1200).replace(/\s+/g, " ");
  return ADVICE.find(([words]) => words.test(text))?.[1];
}

/** Whether an error with neither a box nor a place is still one of Terraform's. */
export function isTerraforms(summary: string): boolean {
  const isWorded = /^(?:Duplicate|Unclosed|Invalid|Missing|Unexpected|Unsupported (?!\w+ Core))/.test(
    summary,
  );
  // Other programs say those too.
  return OF_TERRAFORM.test(summary) || (!isWorded && adviceFor(summary, "") !== undefined);
}
