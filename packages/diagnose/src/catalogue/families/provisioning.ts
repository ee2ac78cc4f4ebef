import { pattern } from "../../patterns.js";
import { rule } from "../built-in-rule.js";

const DECOMPRESSOR = /xz|xzcat|gzip|zstd|bzip2/i;
const BAD_ARCHIVE = {
  cutShort: /unexpected end of (?:file|input)/i,
  otherFormat: /not in gzip format|format not recognized/i,
  damaged: /(?<!:) corrupt(?:ed|ion)?|Corrupt(?:ed)? (?:input|block)/i,
};

/** MAAS, ssh, curl and dd. */
export const provisioning = [
  rule("MaasMachineUnavailable", {
    match: /No (?:available )?machine (?:matches|with system ID)|No machine available/i,
    hint: "The machine is held by someone else or is not Ready. Check its owner and state in MAAS.",
  }),
  rule("MaasPowerFailed", {
    match:
      /Failed (?:talking to node's BMC|to power (?:on|off|cycle) node|to query node(?:'s BMC| power))|No rack controllers can access the BMC/i,
    hint: "MAAS cannot reach the machine's power controller. Check the BMC's address, credentials and cable.",
  }),
  rule("MaasImageUnavailable", {
    match:
      /is not a valid distro_series|is not a supported operating system and release|has no kernels available|Missing boot image/i,
    hint: "Choose a release and kernel that MAAS has imported: see `maas PROFILE boot-resources read`.",
  }),
  rule("MaasStorageInvalid", {
    match:
      /Mount the root '\/' filesystem|Specify a storage device to be able to deploy|doesn't have any storage devices/i,
    hint: "Give the machine a root file system in its storage layout, or commission it again to find its disks.",
  }),
  rule("MaasLoginRejected", {
    match: [
      /Authorization Error: \\?["']?(?:Invalid (?:access token|API key|signature)|Nonce already used)/,
      /Invalid consumer(?! \w)|Expired timestamp: given/,
    ],
    hint: "Run `maas login` again with a current API key, and check this machine's clock.",
  }),
  rule("MaasDeploymentFailed", {
    // The machine's status, which is also plain English about any other deployment.
    match: [
      /(?<=(?:MAAS|maas|[Mm]achine|status_name|'Deploying' to)\b.{0,80})Failed [Dd]eployment/,
      /Node operation 'Deploying' timed out/,
    ],
    hint: "Read the installation log in MAAS. If there is none, the machine did not boot from the network.",
  }),
  rule("SshAuthenticationFailed", {
    match: {
      openSsh:
        /Permission denied \((?:publickey|password|keyboard|gssapi)[\w,-]*\)|Too many authentication failures/,
      go: /ssh: unable to authenticate, attempted methods/,
    },
    names: /(?<!\S)(\S+@\S+): Permission denied/,
    hint: "Check the user name, and that this key is in its authorized_keys. `ssh -v` shows the keys that were offered.",
  }),
  rule("SshHostKeyRejected", {
    match: /Host key verification failed|REMOTE HOST IDENTIFICATION HAS CHANGED|Host key for \S+ has changed/,
    hint: "If the host was reinstalled, remove its old key with `ssh-keygen -R HOST`. A new host must be added to known_hosts.",
  }),
  rule("SshKeyUnusable", {
    match: /UNPROTECTED PRIVATE KEY FILE|Load key "[^"]+": /,
    names: /Load key "([^"]+)"/,
    hint: "The key file must have mode 600, and be whole, with its last newline.",
  }),
  rule("SshConnectionClosed", {
    match:
      /(?:kex|ssh)_exchange_identification: |Connection (?:to \S+ )?closed by (?:remote host|\S+ port \d+)|client_loop: send disconnect/,
    // The server's own log of a client that left.
    unless: /\[preauth\]/,
    culprit: "{address}",
    server: { port: "22" },
    hint: "The host dropped the session. It may be booting or rebooting, or at its MaxStartups limit.",
  }),
  rule("SshNoCommonAlgorithm", {
    match: /Unable to negotiate with .* no matching/,
    hint: "Upgrade the older side, or allow one of the algorithms that it offers in ssh_config.",
  }),
  rule("DownloadNotFound", {
    match: /returned error: 4(?:04|10)\b|(?:ERROR |^)404: Not Found|HTTP Error 404/,
    culprit: "{url}",
    hint: "Check the URL: the file may have moved or expired.",
  }),
  rule("DownloadDenied", {
    match: /returned error: 40[13]\b|(?:ERROR |^)403: Forbidden|HTTP Error 40[13]/,
    culprit: "{address}",
    hint: "Check the credentials, and whether a signed URL has expired.",
  }),
  rule("DownloadInterrupted", {
    match: /curl: \((?:18|55|56|92)\)/,
    hint: "The transfer broke off. Try again; `curl --retry 3 -C -` resumes it.",
  }),
  rule("ImageTooLarge", {
    code: "ENOSPC",
    match: /\bdd: .*\/dev\/(?!shm).*No space left on device/,
    hint: "The image is larger than the device. Use a smaller image or a larger medium.",
  }),
  rule("DeviceMissing", {
    match: /\bdd: (?:failed to|can't) open .\/dev\/.*No (?:such|medium)/,
    hint: "Check that the medium is inserted and switched to this host, and its name in `lsblk`.",
  }),
  rule("ArchiveCorrupt", {
    match: pattern`\b${DECOMPRESSOR}: .*${BAD_ARCHIVE}`,
    hint: "The file is cut short or is not that kind of archive. Check what the URL really serves, and its checksum.",
  }),
];
