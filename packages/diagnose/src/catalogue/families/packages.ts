import type { Family } from "../rule.js";

/** apt, pip and npm. */
export const packages: Family = {
  rules: [
    {
      name: "AptLocked",
      match: /Could not get lock \/|Unable to acquire the dpkg frontend lock.*another process/,
      retryable: true,
      fault: "infrastructure",
      hint: "Another apt is running, often unattended-upgrades. Wait for it with `-o DPkg::Lock::Timeout=300`.",
    },
    {
      name: "AptMirrorOutOfSync",
      match: /Hash Sum mismatch|File has unexpected size/,
      retryable: true,
      fault: "infrastructure",
      hint: "The mirror is being updated. Run `apt-get update` again shortly.",
    },
    {
      name: "AptIndexStale",
      match: /Failed to fetch \S+ +404/,
      retryable: false,
      fault: "user",
      hint: "Run `apt-get update` first. If that fails too, the release has moved to the archive.",
    },
    {
      name: "AptRepositoryInvalid",
      match:
        /(?:does not have|no longer has) a Release file|NO_PUBKEY|EXPKEYSIG|The repository .* is not signed/,
      retryable: false,
      fault: "user",
      hint: "Check the source's URL and release name, and install its current signing key.",
    },
    {
      name: "PackageNotFound",
      match:
        /Unable to locate package|has no installation candidate|Version '[^']+' for '[^']+' was not found/,
      retryable: false,
      fault: "user",
      hint: "Run `apt-get update`, and check the package's name and version for this release.",
    },
    {
      name: "DependencyConflict",
      match: / : (?:Pre)?Depends: .* but |you have held broken packages|^E: Unmet dependencies/,
      retryable: false,
      fault: "user",
      hint: "Look for pinned or held packages, and for sources that belong to another release.",
    },
    {
      name: "DpkgInterrupted",
      match: /dpkg was interrupted/,
      retryable: false,
      fault: "infrastructure",
      hint: "Run `dpkg --configure -a`.",
    },
    {
      name: "PackageNotFound",
      match: /No matching distribution found for|Could not find a version that satisfies/,
      retryable: false,
      fault: "user",
      hint: "Check the name and version, that it supports this Python, and that pip can reach its index.",
    },
    {
      name: "DependencyConflict",
      match: /ResolutionImpossible|package versions have conflicting dependencies/,
      retryable: false,
      fault: "user",
      hint: "Loosen the versions that conflict; pip lists them after this line.",
    },
    {
      name: "PythonVersionMismatch",
      match: /requires a different Python|requires Python '[^']+' but/,
      retryable: false,
      fault: "user",
      hint: "Use a Python that the package supports, or an older version of the package.",
    },
    {
      name: "PythonExternallyManaged",
      match: /externally-managed-environment/,
      retryable: false,
      fault: "user",
      hint: "Install into a virtual environment: `python3 -m venv .venv`.",
    },
    {
      name: "ChecksumMismatch",
      match: /DO NOT MATCH THE HASHES|integrity checksum failed/,
      retryable: false,
      fault: "user",
      hint: "The download is not what the lock file expects. Clear the cache, and find out why before changing the hash.",
    },
    {
      name: "ModuleNotFound",
      match: /No module named |Cannot find (?:module|package) '/,
      retryable: false,
      fault: "user",
      hint: "Install the dependency in the environment that runs this, or correct the import.",
    },
    {
      name: "PackageNotFound",
      match: /is not in (?:this|the npm) registry|No matching version found for|404 Not Found - GET/,
      retryable: false,
      fault: "user",
      hint: "Check the name and version with `npm view`. A private package also needs a login.",
    },
    {
      name: "DependencyConflict",
      match: /ERESOLVE (?:unable to|could not) resolve/,
      retryable: false,
      fault: "user",
      hint: "Align the peer dependency's versions; npm lists them after this line.",
    },
    {
      name: "LockFileOutOfDate",
      match:
        /can only install (?:packages when your package\.json|with an existing package-lock)|lockfile needs to be updated|ERR_PNPM_OUTDATED_LOCKFILE/,
      retryable: false,
      fault: "user",
      hint: "Install once without the frozen lock file, and commit the result.",
    },
    {
      name: "RegistryLoginRequired",
      match:
        /Unable to authenticate, (?:need|your authentication)|This command requires you to be logged in|40[13] (?:Unauthorized|Forbidden) - (?:GET|PUT)/,
      retryable: false,
      fault: "user",
      hint: "Check the token for this registry in .npmrc.",
    },
    {
      name: "ScriptMissing",
      match: /Missing script: /i,
      retryable: false,
      fault: "user",
      hint: "`npm run` lists the scripts. Check that this is the right folder.",
    },
    {
      name: "NodeVersionMismatch",
      match: /The engine "node" is incompatible|Not compatible with your version of node/,
      retryable: false,
      fault: "user",
      hint: "Use a Node.js that the package's `engines` allows.",
    },
  ],
};
