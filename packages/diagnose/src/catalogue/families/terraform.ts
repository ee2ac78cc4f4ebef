import { rule } from "../built-in-rule.js";

/** Terraform and OpenTofu. What a cloud refuses is that cloud's, and mistakes in a configuration are read as a format. */
export const terraform = [
  rule("TerraformStateLocked", {
    match: /Error (?:acquiring the state lock|locking state)/,
    // The lock could not be asked for.
    unless:
      /denied|not authorized|forbidden|not ?found|no such|expired|credentials|read-only|send request failed/i,
    hint: "Another run holds the state: wait for it, as -lock-timeout does. Only if that run is dead, use `terraform force-unlock` with the lock's ID.",
  }),
  rule("TerraformProviderUnavailable", {
    match: [
      /no available releases match the given constraints|does not match configured version constraint/,
      /does not have a provider named|does not have a package available for your current platform/,
    ],
    hint: "Check the provider's source and version in every module's required_providers: `terraform providers` lists them. Then run `terraform init -upgrade`.",
  }),
  rule("TerraformChecksumMismatch", {
    match: /match any of the checksums (?:previously )?recorded in the dependency lock file/,
    hint: "The lock file may hold only another platform's checksums. Add this one with `terraform providers lock -platform=OS_ARCH`.",
  }),
  rule("TerraformInitRequired", {
    match: [
      /Inconsistent dependency lock file|Backend initialization required|Required plugins are not installed/,
      /This module is not yet installed|(?<=^|Error: )(?:Module source has changed|Backend configuration changed)(?=$|:)/,
    ],
    hint: "Run `terraform init` in this folder. A changed version needs -upgrade, and a changed backend -migrate-state or -reconfigure.",
  }),
  rule("TerraformVersionMismatch", {
    match: /Unsupported (?:Terraform|OpenTofu) Core version|state snapshot was created by Terraform/,
    hint: "Use the version of Terraform that required_version, or the state, asks for.",
  }),
  rule("TerraformCycle", {
    match: /(?<=^|Error: )Cycle: (?=\w+[.[])/,
    hint: "These depend on each other. Remove one reference or depends_on, or move it to a resource of its own.",
  }),
  rule("TerraformPlanStale", {
    match: /Saved plan is stale/,
    hint: "The state has changed since the plan was made. Plan again, and apply that.",
  }),
  rule("TerraformDestroyPrevented", {
    match: /has lifecycle\.prevent_destroy set/,
    hint: "The plan would destroy or replace a protected resource. See which change forces that before you lift prevent_destroy.",
  }),
  rule("TerraformValueUnknown", {
    match: /(?:depends on|derived from) resource attributes that cannot be determined until apply/,
    hint: "count and the keys of for_each must be known when planning. Use fixed keys, or first apply what they depend on with -target.",
  }),
];
