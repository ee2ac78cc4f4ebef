import { rule } from "../built-in-rule.js";
import { LISTENING_AT } from "./network.js";

/** Docker, Compose and podman themselves, and their builds. */
export const containerEngines = [
  rule("ContainerNameInUse", {
    match: /container name \S+ is already in use/,
    hint: "Remove the old container, or choose another name.",
  }),
  rule("ContainerEngineDenied", {
    match: /permission denied while trying to connect to the [Dd]ocker (?:daemon|API)/,
    hint: "This user may not use the engine's socket. Use sudo, or add the user to the docker group, which is as good as root, and log in again.",
  }),
  rule("ContainerEngineUnavailable", {
    match:
      /Cannot connect to (?:the Docker daemon|Podman)|failed to connect to the docker API at|docker daemon is not running/,
    hint: "Start the engine's service, and check DOCKER_HOST or CONTAINER_HOST.",
  }),
  rule("ContainerEngineVersionMismatch", {
    match: /client version [\d.]+ is too (?:old|new)\. M\w+ supported API version/,
    hint: "Upgrade the older of the client and the engine, or set DOCKER_API_VERSION to one that both support.",
  }),
  rule("AddressInUse", {
    code: "EADDRINUSE",
    match: /(?<!provided )port is already allocated/,
    names: LISTENING_AT,
    hint: "Another container publishes the port. Find it with `docker ps`, and stop it or publish another port.",
  }),
  rule("ContainerNetworkUnavailable", {
    match: [
      /could not find an available, non-overlapping IPv4 address pool|all predefined address pools have been fully/,
      /Pool overlaps with other one on this address space/,
    ],
    hint: "The subnet is taken, or none is left. Remove unused networks with `docker network prune`, or choose another subnet.",
  }),
  rule("ContainerAddressTaken", {
    match: /(?:from daemon|set up container networking): Address already in use/,
    hint: "Another container on that network has this fixed IP address. `docker network inspect` shows which.",
  }),
  rule("ContainerNetworkNotFound", {
    match:
      /network \S+ declared as external, but could not be found|(?<=daemon: |networking: )network \S+ not found/,
    names: /network (\S+) (?:declared|not found)/,
    hint: "Create the network with `docker network create`. A container whose network was removed must be created again.",
  }),
  rule("GpuRuntimeMissing", {
    match: /could not select device driver \S+ with capabilities|unknown or invalid runtime name: nvidia/,
    hint: "Install the GPU's container toolkit on the host, configure the engine for it, and restart the engine.",
  }),
  rule("BuildSourceMissing", {
    match: {
      buildKit: /failed to (?:compute cache key|calculate checksum of ref).{0,400}not found/,
      classic:
        /(?:COPY|ADD) failed: (?:file not found in build context|no source files|[Ff]orbidden path|stat \S+ no such file)/,
      buildah: /checking on sources under .{0,400}no such file or directory/,
    },
    hint: "COPY and ADD see only the build context, less what .dockerignore lists. Check the path from there, or that the earlier stage made it.",
  }),
  rule("DockerfileNotFound", {
    match: [
      /failed to read dockerfile: open \S+ no such file|unable to evaluate symlinks in Dockerfile path/,
      /Cannot locate specified Dockerfile|no Containerfile or Dockerfile specified or found/,
    ],
    hint: "Check the file's name and its capitals, or give its path with -f.",
  }),
  rule("DockerfileInvalid", {
    match:
      /[Dd]ockerfile parse error|target stage \S+ could not be found|base name \(\S+\) should not be blank/,
    hint: "Correct the Dockerfile where the message says. Look for a lost backslash, a stage's name, or an ARG with no value.",
  }),
];
