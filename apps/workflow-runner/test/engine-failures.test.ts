import { expect, test } from "vitest";
import { Secrets } from "../src/credentials/secrets.js";
import { fromCreation, fromStart } from "../src/failures/from-engine.js";
import { envelopeOf } from "../src/failures/to-envelope.js";

const secrets = new Secrets();
const error = { name: "CommandFailed", message: "podman exited with code 125", cause: null, phase: null };

test.each([
  ["Error: invalid reference format", { name: "InvalidImageName", fault: "user", retryable: false }],
  ["Error: web:9: image not known", { name: "ErrImageNeverPull", message: "web:9: image not known" }],
  [
    "Error: initializing source docker://web:9: reading manifest 9: manifest unknown",
    { name: "ErrImagePull", retryable: false, cause: { name: "ImageNotFound" } },
  ],
  ["Unable to find image 'web:9' locally", { name: "ErrImagePull", retryable: true }],
  [
    "Error: odd",
    { name: "ContainerEngineFailed", fault: "infrastructure", message: `${error.message}: odd` },
  ],
])("a container that is not created: %s", (output, expected) => {
  expect(envelopeOf(fromCreation({ error, output }, {}), secrets)).toMatchObject(expected);
});

test.each([
  [
    { Status: "exited", ExitCode: 137, OOMKilled: true },
    { name: "OOMKilled", details: { exitCode: 137 } },
  ],
  [
    { Status: "exited", ExitCode: 3 },
    { name: "States.TaskFailed", message: "the container exited with code 3" },
  ],
  [{ Status: "created" }, { name: "StartError", message: "odd", retryable: false }],
  [undefined, { name: "ContainerEngineFailed" }],
])("a container that ends as %j", (state, expected) => {
  const failure = fromStart({ error, output: "Error: odd" }, state, { log: "", details: {}, secrets });
  expect(envelopeOf(failure, secrets)).toMatchObject(expected);
});
