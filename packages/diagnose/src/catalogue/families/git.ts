import { rule } from "../built-in-rule.js";

export const TOKEN_HINT =
  "Check that the token is in date and may use this repository. Most hosts take a token, and not the account's password.";

/** git, and the hosts that it talks to. */
export const git = [
  rule("DownloadDenied", {
    match: /(?<=unable to access '\S{1,300}': The requested URL )returned error: 40[13]/,
    culprit: "{address}",
    hint: TOKEN_HINT,
  }),
  rule("SshAuthenticationFailed", {
    match: /(?<=\bgit@\S{1,253}: )Permission denied \(publickey[\w,-]*\)/,
    names: /(git@\S+): Permission denied/,
    hint: "Add this key to the account, or to the repository as a deploy key. `ssh -vT` shows the keys that were offered.",
  }),
  rule("DownloadInterrupted", {
    match: /RPC failed; curl (?:18|55|56|92)/,
    hint: "The transfer broke off. Try again; for a large repository, fetch with --depth, or use SSH.",
  }),
  rule("GitCredentialsMissing", {
    match: /could not read (?:Username|Password) for '/,
    names: /for '\w+:\/\/(?:[^\s'@]*@)?([^\s'/]+)/,
    hint: "git has no credentials for this host, and no terminal to ask on. Give it a token or a credential helper, and check the repository's URL.",
  }),
  rule("GitAccessDenied", {
    match: [
      /Permission to \S+ denied to|Write access to repository not granted|You are not allowed to (?:push|upload) code to this/,
      /HTTP Basic: Access denied|Support for password authentication was removed|Invalid username or token/,
    ],
    hint: "Use a token or key that has the right to do this in that repository. A CI job's own token is often read-only.",
  }),
  rule("GitRepositoryNotFound", {
    match: [
      /(?<=fatal: )repository '[^']+' (?:not found|does not exist)|does not appear to be a git repository/,
      /(?<=^|ERROR: |remote: )Repository not found(?=\.|$)|The project you were looking for could not be found/,
    ],
    hint: "Check the remote's URL. A host says the same of a private repository that these credentials may not see.",
  }),
  rule("GitRefNotFound", {
    match: [
      /Remote branch \S+ not found in upstream|[Cc]ouldn't find remote ref|src refspec \S+ does not match any/,
      /did not match any file\(s\) known to git|unknown revision or path not in the working tree/,
      /reference is not a tree|upload-pack: not our ref/,
    ],
    isOftenIncidental: true,
    hint: "Check the branch, tag or commit, and that it was pushed and fetched. A shallow clone has only one branch and little history.",
  }),
  rule("GitPushBehind", {
    match:
      /\[rejected\] .{1,300}\((?:fetch first|non-fast-forward|stale info)\)|Updates were rejected because the (?:remote|tip)/,
    hint: "The remote branch has commits that this one lacks. Run `git pull --rebase`, and push again.",
  }),
  rule("GitPushRefused", {
    match: [
      /Protected branch update failed|Repository rule violations found|push code to (?:a )?protected branch(?:es)?/,
      /this exceeds \w+'s file size limit/,
    ],
    hint: "A rule of the repository refuses this push. Meet the rule that the remote names, or open a pull request from another branch.",
  }),
  rule("GitMergeConflict", {
    match: /CONFLICT \([\w/ ]+\): |Automatic merge failed; fix conflicts/,
    hint: "`git status` lists the files. Resolve them and go on, or give up with --abort.",
  }),
  rule("GitLocalChanges", {
    match: /(?:local changes to the following|untracked working tree) files would be overwritten by/,
    hint: "Commit, stash or remove the files that git lists, and run the command again.",
  }),
  rule("GitOwnershipUnsafe", {
    match: /detected dubious ownership in repository|unsafe repository \('/,
    names: /repository (?:at |\()'([^']+)/,
    hint: "Another user owns the folder. Run git as that user, or if you trust it, add it with `git config --global --add safe.directory`.",
  }),
  rule("GitLocked", {
    match: /Unable to create '[^']+\.lock': File exists/,
    names: /create '([^']+)/,
    hint: "Another git is working in this repository, or one crashed. If none is running, remove the lock file.",
  }),
  rule("GitIdentityMissing", {
    match: /unable to auto-detect email address|empty ident name/,
    hint: "Set user.name and user.email with `git config` before the commit.",
  }),
  rule("NotAGitRepository", {
    match: /(?<=fatal: )[Nn]ot a git repository/,
    isOftenIncidental: true,
    hint: "Run this inside the clone. A source archive, or a build context that ignores .git, has no repository.",
  }),
];
