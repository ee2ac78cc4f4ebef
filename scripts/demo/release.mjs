import { readFileSync } from "node:fs";
import { Failure } from "@failform/error-envelope";
import { startServer } from "./processes.mjs";
import { note, showCommand, showOutcome } from "./screen.mjs";

const SERVER = "failform-release-api --port 0";
const FOLDER = "examples/release-api";

/**
 * Deploys the example's good build, then its crashing one, and shows what the newest release says.
 * @param {import("./processes.mjs").Setting} setting
 */
export async function deployTwice(setting) {
  showCommand(SERVER);
  const server = await startServer(SERVER, setting);
  try {
    const anonymous = client(server.url);
    await anonymous("auth/register", "user.json");
    const call = client(server.url, (await anonymous("auth/login", "user.json")).token);
    const app = `apps/${(await call("apps", "app.json")).id}`;
    for (const build of ["good-build.json", "crashing-build.json"]) {
      note(`POST /v2/${app}/builds < ${FOLDER}/${build}`);
      await call(`${app}/builds`, build);
    }

    const [release] = (await call(`${app}/releases`)).results;
    note(`GET /v2/${app}/releases: v${release.version} has failed: ${release.failed}\n`);
    showOutcome(release.error);
    for (const pod of (await call(`${app}/pods`)).results)
      note(`Release ${pod.release} of ${pod.type} is ${pod.state}.`);
  } catch (error) {
    // A mistake in an edited example is a result to show, like any other.
    if (!(error instanceof Failure)) throw error;
    showOutcome(error);
  } finally {
    await server.stop();
  }
}

/**
 * @param {string} url
 * @param {string} [token]
 */
function client(url, token) {
  /** @param {string} path @param {string} [file] The example to post. */
  return async (path, file) => {
    const response = await fetch(`${url}/v2/${path}`, {
      method: file ? "POST" : "GET",
      headers: { "content-type": "application/json", ...(token && { authorization: `token ${token}` }) },
      body: file && readFileSync(`${FOLDER}/${file}`),
    });
    const text = await response.text();
    const answer = JSON.parse(text);
    // A deploy that failed still made a release, and names its version.
    if (response.ok || answer.version) return answer;
    throw new Failure(
      "RequestRefused",
      `${file ? `${FOLDER}/${file}` : path} was answered ${response.status}: ${text}`,
    );
  };
}
