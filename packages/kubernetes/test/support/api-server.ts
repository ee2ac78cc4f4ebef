import { startApiServer } from "@failform/test-support/api-server";
import { connect } from "../../src/index.js";

/** The stand-in API server, with a `cluster` that is connected to it. */
export async function startConnected(contents) {
  const api = await startApiServer(contents);
  return Object.assign(api, { cluster: await connect({ server: api.url }) });
}
