import { afterTheJob } from "./afterwards.js";
import { ansibleErrors, ansibleRetries } from "./ansible/messages.js";
import { ansibleRecap } from "./ansible/recap.js";
import { ansibleTasks } from "./ansible/task.js";
import { cloudFormation } from "./cloudformation/format.js";
import type { Format } from "./format.js";
import { azureCli } from "./headings/azure.js";
import { buildKit } from "./headings/buildkit.js";
import { dpkg } from "./headings/dpkg.js";
import { gcloudYaml } from "./headings/gcloud.js";
import { helmTemplate } from "./headings/helm.js";
import { kyverno } from "./headings/kyverno.js";
import { listedReasons } from "./headings/list.js";
import { pipSubprocess } from "./headings/pip.js";
import { aptUnmet, pipConflict, rpmProblems, yumRequires } from "./headings/solvers.js";
import { jsonErrors } from "./json/format.js";
import { kubectlFormats } from "./kubectl/formats.js";
import { npm } from "./npm.js";
import { pulumi } from "./pulumi.js";
import { systemctlStatus } from "./systemctl.js";
import { terraform, terraformJson } from "./terraform/format.js";

/** Where two would claim a line, the earlier has it. So one that quotes another tool's output comes before it. */
export const FORMATS: Format[] = [
  afterTheJob,
  ...kubectlFormats,
  ...[buildKit, terraformJson, terraform, pulumi],
  ...[ansibleTasks, ansibleErrors, ansibleRetries, ansibleRecap],
  ...[npm, pipSubprocess, dpkg, systemctlStatus, cloudFormation],
  ...[helmTemplate, gcloudYaml, azureCli, rpmProblems, yumRequires, aptUnmet, pipConflict],
  ...[kyverno, listedReasons, jsonErrors],
];
