import type { Family } from "../rule.js";

/** Starting a container or a program. */
export const containerStart: Family = {
  rules: [
    {
      name: "ExecutableNotFound",
      match:
        /executable file (?:\S+ )?not found|exec: \\*"[^"]+": stat \S+: no such file|: command not found|\bsh: (?:(?:line )?\d+: )?(?:exec: )?(?:line \d+: )?\S+: not found|\bspawn \S+ ENOENT|is not recognized as an internal or external command/,
      retryable: false,
      fault: "user",
      hint: "Check the command's spelling, that it is installed in the image or on the machine, and that PATH includes it.",
    },
    {
      name: "InterpreterNotFound",
      match:
        /^exec \S+: no such file or directory|exec user process caused:? "?no such file|bad interpreter|cannot execute: required file not found/,
      retryable: false,
      fault: "user",
      hint: "The file is there but its interpreter or loader is not. Check its #! line, CRLF line ends, and glibc against musl.",
    },
    {
      name: "ExecFormatError",
      code: "ENOEXEC",
      match: /exec format error/i,
      retryable: false,
      fault: "user",
      hint: "The program is built for another architecture, or is a script with no #! line.",
    },
    {
      name: "NotExecutable",
      match: /\bexec:? \\*"?[^\s"]+"?: (?:permission denied|is a directory)/,
      retryable: false,
      fault: "user",
      hint: "Check that the command names a file, and make it executable with `chmod +x`.",
    },
    {
      name: "SharedLibraryMissing",
      match:
        /error while loading shared libraries|cannot open shared object file|Error loading shared library|version `GLIBC\w*_[\d.]+' not found/,
      retryable: false,
      fault: "user",
      hint: "Install the library, or build the program on the same base system that runs it.",
    },
    {
      name: "RunsAsRoot",
      match: /has runAsNonRoot and image (?:will run as root|has non-numeric user)/,
      retryable: false,
      fault: "user",
      hint: "Set a numeric runAsUser other than 0, or a numeric USER in the image.",
    },
    {
      name: "ContainerUserMissing",
      match: /unable to find (?:user|group) \S+: no matching entries/,
      retryable: false,
      fault: "user",
      hint: "Add the user to the image, or give a numeric id.",
    },
    {
      name: "NoCommand",
      match: /no command (?:or entrypoint )?(?:specified|provided)/i,
      retryable: false,
      fault: "user",
      hint: "The image has no CMD or ENTRYPOINT: give the container a command.",
    },
    {
      name: "ContainerNameInUse",
      match: /container name \S+ is already in use/,
      retryable: false,
      fault: "user",
      hint: "Remove the old container, or choose another name.",
    },
    {
      name: "ContainerEngineUnavailable",
      match: /Cannot connect to (?:the Docker daemon|Podman)/,
      retryable: true,
      fault: "infrastructure",
      hint: "Start the engine's service, and check DOCKER_HOST or CONTAINER_HOST.",
    },
  ],
};
