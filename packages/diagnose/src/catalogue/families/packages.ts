import { rule } from "../built-in-rule.js";

/** pip and npm, and publishing to any registry of packages. */
export const packages = [
  rule("PythonSslMissing", {
    match: /the ssl module in Python is not available|because the SSL module is not available/,
    hint: "This Python was built without OpenSSL, or cannot load it. Install OpenSSL's development package and build it again, or use another Python.",
  }),
  rule("PackageNotFound", {
    match: /Could not find a version that satisfies .{1,400}\(from versions: (?:none)?\)/,
    names: /the requirement (\S+)/,
    hint: "pip saw no version at all. Look above for a warning that its index could not be reached; else check the name, and that it supports this Python.",
  }),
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
    match: /DO NOT MATCH THE HASHES|integrity checksum failed|verifying \S+: checksum mismatch/,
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
  rule("VersionAlreadyPublished", {
    match: {
      npm: /[Cc]annot publish over|EPUBLISHCONFLICT/,
      twine: /400 (?:Client Error: )?File already exists/,
      cargo: /crate (?:version )?\S+ (?:is already uploaded|already exists on)/,
      gem: /Repushing of gem versions is not allowed/,
      nexus: /Repository does not allow updating assets/,
    },
    hint: "A published version cannot be replaced. Raise the version, or skip the step if an earlier run has published it.",
  }),
  rule("RegistryLoginRequired", {
    match: /requires a one-time password|[Tt]wo-factor authentication .{0,80}required to publish/,
    hint: "The registry wants a second factor. Pass --otp, or in CI use trusted publishing or a token that may bypass it.",
  }),
  rule("RegistryLoginRequired", {
    match: /404 Not Found - PUT/,
    hint: "On a publish, 404 means that the token may not write this package, or that its scope does not exist. Check `npm whoami`.",
  }),
  rule("RegistryLoginRequired", {
    match: [
      /Unable to authenticate, (?:need|your authentication)|This command requires you to be logged in/,
      /40[13] (?:Unauthorized|Forbidden) - (?:GET|PUT)|Incorrect or missing password\.(?=$| If you were)/,
    ],
    unless: /name too similar|cannot be republished|security policy|quarantine/i,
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
  rule("NodeVersionMismatch", {
    match: /0308010C:digital envelope routines::unsupported/,
    hint: "The build uses a hash that Node.js 17 and later refuse. Upgrade the bundler, or set NODE_OPTIONS=--openssl-legacy-provider.",
  }),
  rule("NodeModulesDamaged", {
    match: /ENOTEMPTY: directory not empty, rename '[^']{0,300}node_modules/,
    hint: "An install was interrupted, or two ran at once. Remove the folder that is named, or all of node_modules, and install again.",
  }),
  rule("PublishNotAllowed", {
    match: /This package has been marked as private|You must sign up for private packages/,
    hint: "Remove `private` from package.json if it should be published. A scoped package that is public needs --access public.",
  }),
  rule("DependencyConflict", {
    match: /Override for \S+ conflicts with direct dependency/,
    hint: "An override of a direct dependency must have the same version range. Write it as `$name` to follow that.",
  }),
  rule("PackagePlatformMismatch", {
    match: /Unsupported platform for \S+: wanted|is not a supported wheel on this platform/,
    unless: /SKIPPING OPTIONAL/,
    names: /platform for (\S+):|(?<!\S)(\S+) is not a supported wheel/,
    hint: "The package is built for another system, processor or interpreter. Use the build for this one, or make the dependency optional.",
  }),
  rule("PackageManagerMismatch", {
    match: /Unsupported URL Type \\?"(?:workspace|catalog|link|patch|portal):/,
    hint: "npm does not know this kind of dependency. Install with the project's own package manager, such as pnpm or Yarn.",
  }),
  rule("ProjectFileMissing", {
    match: {
      npm: /Could not read package\.json: Error: ENOENT|ENOENT: no such file or directory, open '[^']{0,300}\bpackage\.json'/,
      pip: /Could not open requirements file: \[Errno 2\]|Neither 'setup\.py' nor 'pyproject\.toml' found/,
      go: /go\.mod file not found in current directory/,
      cargo: /could not find `Cargo\.toml` in/,
      maven: /there is no POM in this directory/,
    },
    unless: /node_modules/,
    hint: "Run the command in the project's folder, and check that the file was checked out or copied there.",
  }),
];
