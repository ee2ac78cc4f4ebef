import { rule } from "../built-in-rule.js";

/** apt, dpkg, dnf, rpm-ostree and apk. */
export const systemPackages = [
  rule("AptLocked", {
    match: /Could not get lock \/|Unable to acquire the dpkg frontend lock.*another process/,
    unless: /Permission denied|Read-only file system/,
    hint: "Another apt is running, often unattended-upgrades. Wait for it with `-o DPkg::Lock::Timeout=300`.",
  }),
  rule("AptMirrorOutOfSync", {
    match: /Hash Sum mismatch|File has unexpected size/,
    hint: "The mirror is being updated. Run `apt-get update` again shortly.",
  }),
  rule("AptIndexStale", {
    match: /Failed to fetch \S+(?:deb|Release|\/(?:Packages|Sources)[.\w]{0,4}) +404/,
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
  rule("AptReleaseOutOfDate", {
    match: /Release file for \S+ is (?:not valid yet|expired)/,
    hint: "Check this machine's clock. If that is right, the mirror is stale or the release has moved to the archive.",
  }),
  rule("PackageFileConflict", {
    match: /trying to overwrite .{1,300}which is also in package|conflicts with file from package/,
    names: /(?:also in|file from) package (\S+)/,
    hint: "Two packages ship the same file. Remove the one that is installed, or take both from the same source.",
  }),
  rule("PackageNotFound", {
    match: /Unable to find a match: |Packages not found: |No match for argument: |No package \S+ available/,
    names: /(?:a match|not found|for argument): (.{1,200})|No package (\S+)/,
    // dnf says it of a package to remove, too.
    isOftenIncidental: true,
    hint: "Check the package's name for this release and architecture, and that its repository is enabled: `dnf repolist`.",
  }),
  rule("DependencyConflict", {
    match:
      /nothing provides .{1,200} needed by|cannot install both \S+ |none of the providers can be installed/,
    hint: "No enabled repository has the version that is needed. Enable the one that does, and drop those of another release.",
  }),
  rule("RpmRepositoryInvalid", {
    match:
      /Status code: 40[34] for \S+repomd\.xml|No URLs in mirrorlist|repomd\.xml: \[Errno 14\] HTTPS? Error 40[34]/,
    hint: "Check the repository's URL in /etc/yum.repos.d. A release that has reached its end of life moves to a vault or an archive.",
  }),
  rule("PackageSignatureRejected", {
    match: /GPG check FAILED|Public key for \S+\.rpm is not installed|they are not correct for this package/,
    hint: "Import the repository's current signing key with `rpm --import`, and check `gpgkey` in its .repo file.",
  }),
  rule("PackageNotFound", {
    match: /\(no such package\):/,
    names: /(?<!\S)(\S+) \(no such package/,
    hint: "Run `apk update`, and check the package's name and repository for this release of Alpine.",
  }),
];
