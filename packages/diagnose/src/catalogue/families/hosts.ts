import type { Family } from "../rule.js";

// The partition, and not any folder of that name. OSTree names it relative to the system's root.
const BOOT = String.raw`(?<![\w./-])(?:(?:/sysroot)?/boot(?![\w.-])|boot/)`;

/** systemd, OSTree, rpm-ostree and bootc. */
export const hosts: Family = {
  rules: [
    {
      name: "BootPartitionFull",
      code: "ENOSPC",
      match: new RegExp(`(?:Installing kernel|${BOOT}).*No space left on device`),
      retryable: false,
      fault: "infrastructure",
      hint: "Free /boot: remove the rollback deployment with `ostree admin undeploy` or `rpm-ostree cleanup -r`, and unpin old ones.",
    },
    {
      name: "BootNotWritable",
      code: "EPERM",
      match: /\bboot\/loader\S*: Operation not permitted/,
      retryable: false,
      fault: "infrastructure",
      hint: "Something protects /boot. Look for the immutable flag with `lsattr -d /boot`, clear it with `chattr -i`, and deploy again.",
    },
    {
      name: "BootNotWritable",
      code: "EROFS",
      match: new RegExp(`${BOOT}.*Read-only file system|Remounting /boot read-write: `),
      retryable: false,
      fault: "infrastructure",
      hint: "/boot cannot be written. Check its mount options, and `dmesg` for disk errors, then deploy again.",
    },
    {
      name: "BootloaderUpdateFailed",
      match: /Bootloader write config: /,
      retryable: false,
      fault: "infrastructure",
      hint: "The bootloader's own tool failed. Its output is just before this line in the journal of ostree-finalize-staged.service.",
    },
    {
      name: "FinalizationTimeout",
      match: /ostree-finalize-staged\.service: .*(?:timed out|result 'timeout')/,
      retryable: true,
      fault: "infrastructure",
      hint: "Shutdown did not wait for the new deployment, so the old one booted. Look for a slow disk, or raise the unit's TimeoutStopSec.",
    },
    {
      name: "FinalizationLocked",
      match: /Not finalizing; (?:deployment is locked|found \S+locked)/,
      retryable: false,
      fault: "user",
      hint: "The staged deployment was locked on purpose. Unlock it with `ostree admin lock-finalization --unlock` before rebooting.",
    },
    {
      name: "KernelArgumentNotFound",
      match: /\bNo (?:key|karg) '[^']*' found/,
      retryable: false,
      fault: "user",
      hint: "The argument to delete is not there. Delete only those that are, or use --delete-if-present.",
    },
    {
      name: "KernelArgumentsMissing",
      match: /missing expected kernel arguments/i,
      retryable: false,
      fault: "infrastructure",
      hint: "The machine booted without them. See whether the last deployment was finalized: `journalctl -b -1 -u ostree-finalize-staged`.",
    },
    {
      name: "TransactionInProgress",
      match: /Transaction in progress: /,
      retryable: true,
      fault: "infrastructure",
      hint: "Another update is running. Wait for it, or stop it with `rpm-ostree cancel`.",
    },
    {
      name: "OstreeRepositoryFull",
      code: "ENOSPC",
      match: /min-free-space-(?:percent|size) .*would be exceeded/,
      retryable: false,
      fault: "infrastructure",
      hint: "Free the system's disk, with `ostree admin cleanup` for a start.",
    },
    {
      name: "OstreeRefNotFound",
      match: /Refspec '[^']+' not found|No such branch '[^']+' in repository summary/,
      retryable: false,
      fault: "user",
      hint: "Check the name against `ostree refs` or `ostree remote refs`.",
    },
    {
      name: "OstreeObjectCorrupt",
      match: /Corrupted (?:file|commit|dirtree|dirmeta) object|No such metadata object/,
      retryable: false,
      fault: "infrastructure",
      hint: "Run `ostree fsck --delete`, and pull the commit again.",
    },
    {
      name: "SignatureRejected",
      match: /GPG verification enabled, but no|Can't check signature: public key not found/,
      retryable: false,
      fault: "user",
      hint: "Sign the image or commit, or give the machine the signer's key.",
    },
    {
      name: "NotAnOstreeHost",
      match:
        /not (?:currently )?booted (?:into an OSTree|via (?:lib)?ostree|via bootc)|requires a (?:booted )?(?:bootc|ostree)(?:-booted)? host/i,
      retryable: false,
      fault: "user",
      hint: "Run this on a machine that was booted from an OSTree or bootc image.",
    },
    {
      name: "BootcLocalModifications",
      match: /Deployment contains local rpm-ostree modifications/,
      retryable: false,
      fault: "user",
      hint: "bootc cannot update a system with layered packages. Build them into the image, and run `rpm-ostree reset`.",
    },
    {
      name: "UnitNotFound",
      match: /Unit (?:file )?\S+\.[a-z]+ (?:not found|does not exist|could not be found|not loaded)/,
      retryable: false,
      fault: "user",
      hint: "Check the unit's name, and run `systemctl daemon-reload` after adding its file.",
    },
    {
      name: "UnitMasked",
      match: /Unit (?:file )?\S+ is masked/,
      retryable: false,
      fault: "user",
      hint: "If it should run, use `systemctl unmask`.",
    },
    {
      name: "UnitInvalid",
      match: /has a bad unit file setting|Service has no ExecStart=/,
      retryable: false,
      fault: "user",
      hint: "`systemd-analyze verify` names the setting.",
    },
    {
      name: "UnitSetupFailed",
      match:
        /Failed at step [A-Z_]+ spawning|Failed to locate executable|Failed to load environment files|status=2[0-4]\d\/[A-Z_]+/,
      retryable: false,
      fault: "user",
      hint: "systemd could not start the program. Check the unit's ExecStart, User, WorkingDirectory and EnvironmentFile.",
    },
    {
      name: "UnitTimeout",
      match:
        /\.(?:service|mount): .*(?:timed out\.|result 'timeout')|failed because a timeout was exceeded|Timed out waiting for device/,
      retryable: true,
      fault: "infrastructure",
      hint: "See what the unit was waiting for with `journalctl -u`, or raise its timeout.",
    },
    {
      name: "UnitStartLimit",
      match: /Start request repeated too quickly|result 'start-limit-hit'/,
      retryable: false,
      hint: "The unit kept failing; the reason is earlier in `journalctl -u`. Mend that, then run `systemctl reset-failed`.",
    },
    {
      name: "SystemdUnavailable",
      match: /System has not been booted with systemd|Failed to connect to (?:system scope )?bus/,
      retryable: false,
      fault: "infrastructure",
      hint: "systemd is not running here, or its bus is not mounted into this container.",
    },
  ],
};
