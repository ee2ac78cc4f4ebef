import { awsAnswers } from "./clouds/aws.js";
import { awsLogins } from "./clouds/aws-logins.js";
import { azureAnswers } from "./clouds/azure.js";
import { azureLogins } from "./clouds/azure-logins.js";
import { googleAnswers } from "./clouds/google.js";
import { googleLogins } from "./clouds/google-logins.js";
import { identities } from "./clouds/identities.js";

/** These come before the network: an SDK with no credentials also says that it found no metadata server. */
export const cloudLogins = [...awsLogins, ...googleLogins, ...azureLogins];

/** These come after the network, as a cloud's code may only wrap a name that it could not resolve. */
export const cloudAnswers = [...identities, ...awsAnswers, ...googleAnswers, ...azureAnswers];
