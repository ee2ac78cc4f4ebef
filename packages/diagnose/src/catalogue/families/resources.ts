import { rule } from "../built-in-rule.js";

const NOT_A_FILE = {
  grpc: /desc = permission denied|code = PermissionDenied|PERMISSION_DENIED/,
  http: /\b(?:[Cc]ode|[Ss]tatus|HTTP|[Ee]rror)\W{1,3}403\b|\b403 Forbidden/,
};

/** Memory, disks, limits and permissions. */
export const resources = [
  rule("GpuOutOfMemory", {
    match: [
      /(?:CUDA|HIP|MPS backend) (?:error: )?out of memory|CUDA_ERROR_OUT_OF_MEMORY/,
      /cudaMalloc failed: out of memory|(?:torch|cuda)\.OutOfMemoryError|OOM when allocating tensor/,
    ],
    hint: "The GPU's memory ran out, so a higher memory limit does not help. Use a smaller batch or model, and see what else holds it with `nvidia-smi`.",
  }),
  rule("ProcessLimitReached", {
    code: "EAGAIN",
    match: [
      /fork(?:\/exec \S+)?: (?:retry: )?Resource temporarily unavailable/i,
      /unable to create (?:new )?native thread|pthread_create failed: Resource temporarily unavailable/i,
    ],
    hint: "Raise the limit (`ulimit -u`, TasksMax, the pod's pids limit), or find what leaks processes.",
  }),
  rule("OutOfMemory", {
    code: "ENOMEM",
    match:
      /OutOfMemoryError: (?:Metaspace|PermGen space|Direct buffer memory)$|Cannot reserve \d+ bytes of direct buffer/,
    retryable: false,
    fault: "user",
    hint: "This memory is outside the heap. Raise its own limit (-XX:MaxMetaspaceSize, -XX:MaxDirectMemorySize), or find what grows.",
  }),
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
      oomd: /Killed \S{1,300} due to memory (?:pressure|used)/i,
      languages: /MemoryError|std::bad_alloc|memory allocation of \d+ bytes failed/i,
      php: /Allowed memory size of \d+ bytes exhausted/i,
      gcc: /Killed signal terminated program/i,
      jvm: /error='Not enough space' \(errno=12\)|insufficient memory for the Java Runtime/i,
    },
    unless: /OOM killer (?:en|dis)abled|(?:disabl|enabl)\w+ (?:the )?OOM.kill/i,
    hint: "Raise the memory limit, or use less. `dmesg` shows what the kernel killed and how large it was.",
  }),
  rule("WatchLimitReached", {
    match: [
      /limit for number of file watchers|inotify (?:watch|instance) limit reached/i,
      /limit (?:\(\d+\) )?on the (?:total )?number of inotify (?:watches|instances)/i,
      /(?:inotify\w*|fsnotify watcher|directory watch)\b.{0,200}(?:no space left on device|too many open files)/i,
    ],
    hint: "The disk is not full: raise fs.inotify.max_user_watches or max_user_instances.",
  }),
  rule("SharedMemoryFull", {
    match:
      /could not resize shared memory segment .{0,100}No space left on device|insufficient shared memory/,
    hint: "/dev/shm is full, and a container gets only 64 MB of it. Raise --shm-size, or mount an emptyDir with `medium: Memory` there.",
  }),
  rule("KernelLimitReached", {
    match: [
      /(?:session key(?:ring)?|create keyring \S+): (?:disk quota exceeded|no space left on device)/i,
      /(?:semget|shmget|create semaphores|mkdir \/sys\/fs\/cgroup)\b.{0,300}no space left on device/i,
    ],
    hint: "No disk is full: the kernel is out of keys (kernel.keys.maxkeys), semaphores (kernel.sem) or cgroups. Raise that limit, or find the leak.",
  }),
  rule("KernelLimitReached", {
    match: /vm\.max_map_count \[\d+\] is too low/,
    hint: "Raise it on the host with `sysctl -w vm.max_map_count=262144`. It cannot be set for one container.",
  }),
  rule("DiskFull", {
    code: "ENOSPC",
    match:
      /no space left on device|(?:ERR_PNPM_)?ENOSPC|not enough (?:free )?(?:disk )?space|don't have enough free space|disk is full/i,
    unless:
      /enough (?:free )?space (?:left )?in (?:the )?(?:\w+ )?(?:buffer|subnet|CIDR|range|pool)|allocate (?:an )?IP/i,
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
    // In lower case it is also a kind of file system.
    unless: /\berofs(?::| \(| file ?system| image)|(?:type|-t|mount(?:ing)?) erofs/,
    culprit: "{folder}",
    hint: "Write to a writable volume instead. If this one should be writable, look in `dmesg` for disk errors.",
  }),
  rule("InputOutputError", {
    code: "EIO",
    match:
      /[Ii]nput\/[Oo]utput [Ee]rror|(?:EIO|(?<=[:,] ?)eio)(?!=)|Buffer I\/O error|(?:I\/O|critical medium) error, dev \w+/,
    // A terminal whose other end has closed.
    unless: /\/dev\/(?:ptmx|pts|tty)/,
    hint: "The disk or card may be failing, or was removed, or a network file system lost its server. See `dmesg`.",
  }),
  rule("TooManyOpenFiles", {
    code: "EMFILE",
    match: /too many open files|EMFILE/i,
    hint: "Raise the limit (`ulimit -n`, LimitNOFILE), or find what leaks descriptors.",
  }),
  rule("RootRequired", {
    match: [
      /are you root\?|requires superuser privilege|has to be run with superuser privileges/,
      /You need to be root to perform|Interactive authentication required/,
    ],
    hint: "Run it as root: with sudo, `become: true` in Ansible, or `USER root` in a Dockerfile.",
  }),
  rule("PermissionDenied", {
    code: "EACCES",
    match:
      /permission denied(?! for | to [a-z]| on resource|, please|: [a-z]+,? [a-z])|EACCES|nio\.file\.AccessDeniedException/i,
    unless: NOT_A_FILE,
    culprit: "{file}",
    hint: "Check which user runs this, and the owner and mode of the file and its folders. SELinux or AppArmor may also deny it.",
  }),
  rule("OperationNotPermitted", {
    code: "EPERM",
    match: /operation not permitted, \w+ '[A-Z]:(?=\\)/,
    culprit: "{file}",
    hint: "On Windows, another program usually holds the file, such as an editor or a virus scanner. Close that, or check the folder's permissions.",
  }),
  rule("OperationNotPermitted", {
    code: "EPERM",
    match: /(?:connect|sendto|sendmsg): [Oo]peration not permitted/,
    hint: "This machine's firewall or a network policy blocks the traffic, or the service that it is for has no endpoints.",
  }),
  rule("OperationNotPermitted", {
    code: "EPERM",
    match: /operation not permitted|EPERM/i,
    culprit: "{file}",
    hint: "This needs root or a capability, or the file is immutable (`lsattr`), or a seccomp profile blocks the call.",
  }),
];
