import { rule } from "../built-in-rule.js";

// The partition, and not any folder of that name. OSTree names it relative to the system's root.
const BOOT = String.raw`(?<![\w./-])(?:(?:/sysroot)?/boot(?![\w.-])|boot/)`;

/** systemd, OSTree, rpm-ostree and bootc. */
export const hosts = [
  rule("BootPartitionFull", {
    code: "ENOSPC",
    match: new RegExp(`(?:Installing kernel|${BOOT}).*No space left on device`),
    culprit: "/boot",
    hint: "Free /boot: remove the rollback deployment with `ostree admin undeploy` or `rpm-ostree cleanup -r`, and unpin old ones.",
  }),
  rule("BootNotWritable", {
    code: "EPERM",
    match: /\bboot\/loader\S*: Operation not permitted/,
    culprit: "/boot",
    hint: "Something protects /boot. Look for the immutable flag with `lsattr -d /boot`, clear it with `chattr -i`, and deploy again.",
  }),
  rule("BootNotWritable", {
    code: "EROFS",
    match: new RegExp(`${BOOT}.*Read-only file system|Remounting /boot read-write: `),
    culprit: "/boot",
    hint: "/boot cannot be written. Check its mount options, and `dmesg` for disk errors, then deploy again.",
  }),
  rule("BootloaderUpdateFailed", {
    match: /Bootloader write config: /,
    hint: "The bootloader's own tool failed. Its output is just before this line in the journal of ostree-finalize-staged.service.",
  }),
  rule("FinalizationTimeout", {
    match: /ostree-finalize-staged\.service: .*(?:timed out|result 'timeout')/,
    hint: "Shutdown did not wait for the new deployment, so the old one booted. Look for a slow disk, or raise the unit's TimeoutStopSec.",
  }),
  rule("FinalizationLocked", {
    match: /Not finalizing; (?:deployment is locked|found \S+locked)/,
    hint: "The staged deployment was locked on purpose. Unlock it with `ostree admin lock-finalization --unlock` before rebooting.",
  }),
  rule("KernelArgumentNotFound", {
    match: /\bNo (?:key|karg) '[^']*' found(?! (?:in|for|on|at) )/,
    names: /No (?:key|karg) '([^']*)'/,
    hint: "The argument to delete is not there. Delete only those that are, or use --delete-if-present.",
  }),
  rule("KernelArgumentsMissing", {
    match: /missing expected kernel arguments/i,
    hint: "The machine booted without them. See whether the last deployment was finalized: `journalctl -b -1 -u ostree-finalize-staged`.",
  }),
  rule("TransactionInProgress", {
    match: /Transaction in progress: /,
    hint: "Another update is running. Wait for it, or stop it with `rpm-ostree cancel`.",
  }),
  rule("OstreeRepositoryFull", {
    code: "ENOSPC",
    match: /min-free-space-(?:percent|size) .*would be exceeded/,
    hint: "Free the system's disk, with `ostree admin cleanup` for a start.",
  }),
  rule("OstreeRefNotFound", {
    match: /Refspec '[^']+' not found|No such branch '[^']+' in repository summary/,
    names: /(?:Refspec|branch) '([^']+)'/,
    hint: "Check the name against `ostree refs` or `ostree remote refs`.",
  }),
  rule("OstreeObjectCorrupt", {
    match: /Corrupted (?:file|commit|dirtree|dirmeta) object|No such metadata object/,
    hint: "Run `ostree fsck --delete`, and pull the commit again.",
  }),
  rule("SignatureRejected", {
    match: /GPG verification enabled, but no|Can't check signature: public key not found/,
    hint: "Sign the image or commit, or give the machine the signer's key.",
  }),
  rule("NotAnOstreeHost", {
    match:
      /not (?:currently )?booted (?:into an OSTree|via (?:lib)?ostree|via bootc)|requires a (?:booted )?(?:bootc|ostree)(?:-booted)? host/i,
    hint: "Run this on a machine that was booted from an OSTree or bootc image.",
  }),
  rule("BootcLocalModifications", {
    match: /Deployment contains local rpm-ostree modifications/,
    hint: "bootc cannot update a system with layered packages. Build them into the image, and run `rpm-ostree reset`.",
  }),
  rule("UnitNotFound", {
    match: /Unit (?:file )?\S+\.[a-z]+ (?:not found|does not exist|could not be found|not loaded)/,
    names: /Unit (?:file )?(\S+)/,
    hint: "Check the unit's name, and run `systemctl daemon-reload` after adding its file.",
  }),
  rule("UnitMasked", {
    match: /Unit (?:file )?\S+ is masked/,
    names: /Unit (?:file )?(\S+)/,
    hint: "If it should run, use `systemctl unmask`.",
  }),
  rule("UnitInvalid", {
    match: /has a bad unit file setting|Service has no ExecStart=/,
    hint: "`systemd-analyze verify` names the setting.",
  }),
  rule("UnitSetupFailed", {
    match:
      /Failed at step [A-Z_]+ spawning|Failed to locate executable|Failed to load environment files|status=2[0-4]\d\/[A-Z_]+/,
    hint: "systemd could not start the program. Check the unit's ExecStart, User, WorkingDirectory and EnvironmentFile.",
  }),
  rule("UnitTimeout", {
    match: /Timed out waiting for device/,
    hint: "The device never appeared. Compare its name or UUID in /etc/fstab with `lsblk -f`, and mark a disk that may be absent `nofail`.",
  }),
  rule("UnitTimeout", {
    match: /\.(?:service|mount): .*(?:timed out\.|result 'timeout')|failed because a timeout was exceeded/,
    hint: "See what the unit was waiting for with `journalctl -u`, or raise its timeout.",
  }),
  rule("UnitStartLimit", {
    match: /Start request repeated too quickly|result 'start-limit-hit'/,
    hint: "The unit kept failing; the reason is earlier in `journalctl -u`. Mend that, then run `systemctl reset-failed`.",
  }),
  rule("SystemdUnavailable", {
    match: /Failed to connect to (?:user scope bus|bus: (?:No medium found|\$DBUS_SESSION_BUS_ADDRESS))/,
    hint: "`systemctl --user` needs that user's own session. Log in as the user, or run `loginctl enable-linger` and set XDG_RUNTIME_DIR.",
  }),
  rule("SystemdUnavailable", {
    match:
      /System has not been booted with systemd|Failed to connect to (?:system scope )?bus(?!: (?:Permission|Access) denied)/,
    hint: "systemd is not running here, or its bus is not mounted into this container.",
  }),
];
