import { rule } from "../built-in-rule.js";

/** apt, pip and npm. */
export const packages = [
  rule("AptLocked", {
    match: /Could not get lock \/|Unable to acquire the dpkg frontend lock.*another process/,
    hint: "Another apt is running, often unattended-upgrades. Wait for it with `-o DPkg::Lock::Timeout=300`.",
  }),
  rule("AptMirrorOutOfSync", {
    match: /Hash Sum mismatch|File has unexpected size/,
    hint: "The mirror is being updated. Run `apt-get update` again shortly.",
  }),
  rule("AptIndexStale", {
    match: /Failed to fetch \S+ +404/,
    hint: "Run `apt-get update` first. If that fails too, the release has moved to the archive.",
  }),
  rule("AptRepositoryInvalid", {
    match:
      /(?:does not have|no longer has) a Release file|NO_PUBKEY|EXPKEYSIG|The repository .* is not signed/,
    hint: "Check the source's URL and release name, and install its current signing key.",
  }),
  rule("PackageNotFound", {
    match: /Unable to locate package|has no installation candidate|Version '[^']+' for '[^']+' was not found/,
    names: /locate package (\S+)|Package '([^']+)' has no|' for '([^']+)' was/,
    hint: "Run `apt-get update`, and check the package's name and version for this release.",
  }),
  rule("DependencyConflict", {
    match: / : (?:Pre)?Depends: .* but |you have held broken packages|^E: Unmet dependencies/,
    hint: "Look for pinned or held packages, and for sources that belong to another release.",
  }),
  rule("DpkgInterrupted", { match: /dpkg was interrupted/, hint: "Run `dpkg --configure -a`." }),
  rule("PackageNotFound", {
    match: /No matching distribution found for|Could not find a version that satisfies/,
    names: /(?:found for|the requirement) (\S+)/,
    hint: "Check the name and version, that it supports this Python, and that pip can reach its index.",
  }),
  rule("DependencyConflict", {
    match: /ResolutionImpossible|package versions have conflicting dependencies/,
    hint: "Loosen the versions that conflict; pip lists them after this line.",
  }),
  rule("PythonVersionMismatch", {
    match: /requires a different Python|requires Python '[^']+' but/,
    hint: "Use a Python that the package supports, or an older version of the package.",
  }),
  rule("PythonExternallyManaged", {
    match: /externally-managed-environment/,
    hint: "Install into a virtual environment: `python3 -m venv .venv`.",
  }),
  rule("ChecksumMismatch", {
    match: /DO NOT MATCH THE HASHES|integrity checksum failed/,
    hint: "The download is not what the lock file expects. Clear the cache, and find out why before changing the hash.",
  }),
  rule("ModuleNotFound", {
    match: /No module named |Cannot find (?:module|package) '/,
    names: /(?:No module named|Cannot find (?:module|package)) '?([^\s']+)/,
    hint: "Install the dependency in the environment that runs this, or correct the import.",
  }),
  rule("PackageNotFound", {
    match: /is not in (?:this|the npm) registry|No matching version found for|404 Not Found - GET/,
    names: /'(\S+)' is not in|version found for (\S*[^\s.])|GET (\S+)/,
    hint: "Check the name and version with `npm view`. A private package also needs a login.",
  }),
  rule("DependencyConflict", {
    match: /ERESOLVE (?:unable to|could not) resolve/,
    hint: "Align the peer dependency's versions; npm lists them after this line.",
  }),
  rule("LockFileOutOfDate", {
    match:
      /can only install (?:packages when your package\.json|with an existing package-lock)|lockfile needs to be updated|ERR_PNPM_OUTDATED_LOCKFILE/,
    hint: "Install once without the frozen lock file, and commit the result.",
  }),
  rule("RegistryLoginRequired", {
    match:
      /Unable to authenticate, (?:need|your authentication)|This command requires you to be logged in|40[13] (?:Unauthorized|Forbidden) - (?:GET|PUT)/,
    hint: "Check the token for this registry in .npmrc.",
  }),
  rule("ScriptMissing", {
    match: /Missing script: /i,
    names: /Missing script: "?([^\s"]+)/i,
    hint: "`npm run` lists the scripts. Check that this is the right folder.",
  }),
  rule("NodeVersionMismatch", {
    match: /The engine "node" is incompatible|Not compatible with your version of node/,
    hint: "Use a Node.js that the package's `engines` allows.",
  }),
];
