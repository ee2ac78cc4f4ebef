import { rule } from "../built-in-rule.js";

/** Ansible itself. What a task's module or command fails on has its own family. */
export const ansible = [
  rule("AnsibleVariableUndefined", {
    match: [
      /an option with an undefined variable|AnsibleUndefinedVariable/,
      /(?:error was|evaluating conditional.{0,200}|resolving value for '\w+'): '\w+' is undefined/,
      /'(?:dict object|ansible\.vars\.hostvars\.HostVarsVars object)' has no attribute/,
      /object of type '(?:dict|HostVarsVars)' has no attribute '/,
    ],
    names: /'(\w+)' is undefined|(?:object|dict|HostVarsVars)' has no attribute '(\w+)'/,
    hint: "Define the variable for this host, correct its name, or give it a `default()`. `ansible-inventory --host` shows what the inventory sets.",
  }),
  rule("SudoPasswordRequired", {
    match: [
      /(?:Missing|Incorrect) (?:sudo|su|become) password|sudo: a password is required/,
      /sudo: (?:a terminal is required to read the password|no tty present and no askpass)/,
    ],
    hint: "sudo wants a password that it was not given. Pass it (in Ansible, --ask-become-pass), or allow the command with NOPASSWD.",
  }),
  rule("AnsibleInterpreterMissing", {
    match: /you probably need to set the interpreter|The module interpreter '[^']+' was not found/,
    hint: "Install Python on the host, as the `raw` module can, or set ansible_python_interpreter to where it is.",
  }),
  rule("AnsibleLibraryMissing", {
    match: /Failed to import the required Python library/,
    names: /Python library \(([^)]+)\)/,
    hint: "Install the library for the very Python that the message names, or point ansible_python_interpreter at one that has it.",
  }),
  rule("AnsibleContentMissing", {
    match:
      /[Tt]he role '[^']+' was not found|[Cc]ouldn't resolve module\/action|no (?:module\/)?action detected in task/,
    names: /(?:role|module\/action) '([^']+)/,
    hint: "Check the name, and install the role or collection with `ansible-galaxy install -r requirements.yml`. See roles_path and collections_path too.",
  }),
  rule("AnsibleFileMissing", {
    match: /Could not find or access '[^']+'|the playbook: \S+ could not be found/,
    names: /or access '([^']+)|the playbook: (\S+)/,
    hint: "The file is looked for on the controller, from the role and the playbook. For one that is on the host, set remote_src.",
  }),
  rule("AnsibleVaultLocked", {
    match: /Attempting to decrypt but no vault secrets found|no vault secrets were found that could decrypt/,
    hint: "Give the right vault password, with --ask-vault-pass or --vault-password-file.",
  }),
];
