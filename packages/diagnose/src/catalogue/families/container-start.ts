import { rule } from "../built-in-rule.js";

/** Starting a container or a program. */
export const containerStart = [
  rule("WindowsLineEndings", {
    match: /\\r['’]: (?:command not found|No such file or directory)|unexpected token `\$'\w*\\r'/,
    hint: "The script has CRLF line ends. Convert it with `dos2unix`, and keep it so with `eol=lf` in .gitattributes.",
  }),
  rule("ExecutableNotFound", {
    match: {
      containerRuntime: /executable file (?:\S+ )?not found|exec: \\*"[^"]+": stat \S+: no such file/,
      shell: /: command not found|\bsh: (?:(?:line )?\d+: )?(?:exec: )?(?:line \d+: )?\S+: not found/,
      env: /(?<![a-z] |\.)\benv: \S+: No such file or directory/,
      node: /\bspawn \S+ ENOENT/,
      windows: /is not recognized as (?:an internal or external command|(?:the|a) name of a cmdlet)/,
    },
    names: [
      /exec: \\*"([^"\\]+)/,
      /\bspawn (\S+)/,
      /\benv: ['‘]?([^\s'’:]+)/,
      /executable file [`"'](\S+)[`"']/,
      /([^\s:]+): (?:command )?not found/,
      /'(\S+)' is not recog/,
    ],
    hint: "Check the command's spelling, that it is installed in the image or on the machine, and that PATH includes it.",
  }),
  rule("InterpreterNotFound", {
    match:
      /^exec \S+: no such file or directory|exec user process caused:? "?no such file|bad interpreter(?!: [PTO])|cannot execute: required file not found/,
    hint: "The file is there but its interpreter or loader is not. Check its #! line, CRLF line ends, and glibc against musl.",
  }),
  rule("ExecFormatError", {
    code: "ENOEXEC",
    match: /exec format error/i,
    // A kernel module that was built for another kernel.
    unless: /modprobe|insmod|could not insert/,
    hint: "The program is built for another architecture, or is a script with no #! line.",
  }),
  rule("NotExecutable", {
    match: /\bexec:? \\*"?[^\s"]+"?: (?:permission denied|is a directory)/,
    hint: "Check that the command names a file, and make it executable with `chmod +x`.",
  }),
  rule("SharedLibraryMissing", {
    match:
      /error while loading shared libraries|cannot open shared object file|Error loading shared library|version `GLIBC\w*_[\d.]+' not found/,
    unless:
      /: (?:Permission denied|Too many open files)|cannot allocate memory|failed to map|cannot be preloaded/i,
    names: /(?<![\w.+-])([\w+-]+\.so[\d.]*)(?=: cannot open|: No such)|`(GLIBC[\w.]+)'/,
    hint: "Install the library, or build the program on the same base system that runs it.",
  }),
  rule("RunsAsRoot", {
    match: /has runAsNonRoot and image (?:will run as root|has non-numeric user)/,
    hint: "Set a numeric runAsUser other than 0, or a numeric USER in the image.",
  }),
  rule("ContainerUserMissing", {
    match: /unable to find (?:user|group) \S+: no matching entries/,
    hint: "Add the user to the image, or give a numeric id.",
  }),
  rule("NoCommand", {
    // Any program with subcommands may say the same, and then goes on to its usage.
    match:
      /no command or entrypoint provided|(?<=^|(?:spec:|daemon:|Error:|desc =) )[Nn]o command specified(?=\W*$)/,
    hint: "The image has no CMD or ENTRYPOINT: give the container a command.",
  }),
];
