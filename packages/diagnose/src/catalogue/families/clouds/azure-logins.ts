import { azureFacts } from "../../../culprit/azure.js";
import { rule } from "../../built-in-rule.js";
import { ownCodes } from "./codes.js";

const CREDENTIALS = { read: azureFacts, culprit: "Entra application {application} | Azure credentials" };

/** What goes wrong before Azure knows who is asking. Entra ID numbers its errors. */
export const azureLogins = [
  rule("CloudCredentialsExpired", {
    match: /AADSTS7000222/,
    ...CREDENTIALS,
    hint: "Make a new client secret with `az ad app credential reset --append --id {application|APP}`, and store it where the old one is.",
  }),
  rule("CloudCredentialsExpired", {
    match: [
      /AADSTS(?:70008[24]?|70043|700024|50173|5013[23]|50078|50055)/,
      ownCodes("ExpiredAuthenticationToken"),
      /The access token expiry UTC time/,
    ],
    ...CREDENTIALS,
    hint: "Run `az login` again. A federated token lasts only minutes, so in CI log in just before the step that needs it.",
  }),
  rule("CloudCredentialsRejected", {
    match: /AADSTS(?:70021[1-3]?|70025)/,
    read: azureFacts,
    culprit: "Entra federated credential {subject} | Entra federated credential",
    hint: "Add a federated credential to the application whose issuer, subject and audience are exactly the token's. A branch, an environment and a pull request each have their own subject.",
  }),
  rule("CloudPolicyDenied", {
    match: /AADSTS(?:5007[469]|5300[0-3]|50158)/,
    read: azureFacts,
    culprit: "Entra conditional access",
    hint: "The tenant demands a second factor or a compliant device. Run `az login --tenant` and sign in by hand; give an unattended job a service principal.",
  }),
  rule("CloudSettingWrong", {
    match: [/AADSTS(?:700016|90002|900023|50020|50034|500011)/, ownCodes("InvalidAuthenticationTokenTenant")],
    read: azureFacts,
    culprit: "Entra application {application} | Entra tenant",
    hint: "The tenant does not exist, or does not hold that application or user. Check the tenant id and the client id.",
  }),
  rule("CloudCredentialsRejected", {
    match: /AADSTS(?:700021[568]|700027|50126|50012|50057|7000112)/,
    ...CREDENTIALS,
    hint: "Check the secret, certificate or password, and that the account is enabled. A client secret is its value, not its id.",
  }),
  rule("CloudCredentialsRejected", {
    match: /Server failed to authenticate the request\. Make sure the value of Authorization header/,
    culprit: "Azure Storage credentials",
    hint: "The storage account's key is wrong, or the SAS is cut short or has expired. Use a new one, and check this machine's clock.",
  }),
  rule("CloudSettingWrong", {
    match:
      /subscription of \S{1,100} doesn't exist in cloud 'Azure|(?<=^|ERROR: )No subscriptions found for \S+$/,
    culprit: "Azure subscription",
    hint: "The login sees no such subscription. Check its id and tenant, and give the caller a role in it. `az account list` shows what it sees.",
  }),
  rule("CloudCredentialsMissing", {
    match: [
      /Please run \\?['"]az login\\?['"] to set ?up (?:an )?account/,
      /DefaultAzureCredential(?: failed to retrieve a token|: failed to acquire a token)/,
    ],
    ...CREDENTIALS,
    hint: "Run `az login`, set AZURE_CLIENT_ID and AZURE_TENANT_ID with a secret or a federated token, or give the machine a managed identity.",
  }),
];
