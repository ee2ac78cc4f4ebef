import { rule } from "../built-in-rule.js";

/** Memory, disks, limits and permissions. */
export const resources = [
  rule("OutOfMemory", {
    code: "ENOMEM",
    match: /heap out of memory|OutOfMemoryError/,
    retryable: false,
    fault: "user",
    hint: "Raise the runtime's heap limit (--max-old-space-size, -Xmx), or find what grows.",
  }),
  rule("OutOfMemory", {
    code: "ENOMEM",
    match: {
      system: /out of memory|Cannot allocate memory|ENOMEM/i,
      killer: /(?:Container)?OOM[ _-]?killed|oom-kill(?:er)?|by the OOM killer/i,
      languages: /MemoryError|std::bad_alloc|memory allocation of \d+ bytes failed/i,
      php: /Allowed memory size of \d+ bytes exhausted/i,
      gcc: /Killed signal terminated program/i,
    },
    hint: "Raise the memory limit, or use less. `dmesg` shows what the kernel killed and how large it was.",
  }),
  rule("WatchLimitReached", {
    match: /limit for number of file watchers|inotify (?:watch|instance) limit reached/,
    hint: "The disk is not full: raise fs.inotify.max_user_watches or max_user_instances.",
  }),
  rule("DiskFull", {
    code: "ENOSPC",
    match:
      /no space left on device|(?:ERR_PNPM_)?ENOSPC|not enough (?:free )?(?:disk )?space|don't have enough free space|disk is full/i,
    message: "the disk that holds {folder} is full",
    hint: "Free some space. `df -h` shows full disks, and `df -i` those that are out of inodes.",
  }),
  rule("DiskQuotaExceeded", {
    code: "EDQUOT",
    match: /disk quota exceeded|EDQUOT/i,
    culprit: "{folder}",
    hint: "Remove files, or raise the user's quota.",
  }),
  rule("ReadOnlyFilesystem", {
    code: "EROFS",
    match: /read-only file ?system|EROFS/i,
    culprit: "{folder}",
    hint: "Write to a writable volume instead. If this one should be writable, look in `dmesg` for disk errors.",
  }),
  rule("InputOutputError", {
    code: "EIO",
    match: /[Ii]nput\/[Oo]utput [Ee]rror|(?:EIO|(?<=[:,] ?)eio)(?!=)|Buffer I\/O error/,
    hint: "The disk or card may be failing, or was removed. See `dmesg`.",
  }),
  rule("TooManyOpenFiles", {
    code: "EMFILE",
    match: /too many open files|EMFILE/i,
    hint: "Raise the limit (`ulimit -n`, LimitNOFILE), or find what leaks descriptors.",
  }),
  rule("ProcessLimitReached", {
    code: "EAGAIN",
    match: /fork(?:\/exec \S+)?: (?:retry: )?Resource temporarily unavailable/i,
    hint: "Raise the limit (`ulimit -u`, TasksMax, the pod's pids limit), or find what leaks processes.",
  }),
  rule("PermissionDenied", {
    code: "EACCES",
    match:
      /(?<!desc = )permission denied(?! for |, please|: [a-z]+ [a-z])|EACCES|nio\.file\.AccessDeniedException/i,
    culprit: "{file}",
    hint: "Check which user runs this, and the owner and mode of the file and its folders. SELinux or AppArmor may also deny it.",
  }),
  rule("OperationNotPermitted", {
    code: "EPERM",
    match: /operation not permitted|EPERM/i,
    culprit: "{file}",
    hint: "This needs root or a capability, or the file is immutable (`lsattr`), or a seccomp profile blocks the call.",
  }),
];
