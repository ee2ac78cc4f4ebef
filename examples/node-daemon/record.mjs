// Records host/ again from a real OSTree host whose update fails. Needs root and `npm run setup:system`.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { startHost } from "@failform/test-support/host";

const FIELDS =
  "_BOOT_ID _UID _PID _SYSTEMD_UNIT _TRANSPORT SYSLOG_IDENTIFIER UNIT UNIT_RESULT JOB_TYPE JOB_RESULT MESSAGE_ID MESSAGE";
const UNITS = ["ostree-finalize-staged.service", "ostree-boot-complete.service", "sysinit.target"];

const host = await startHost();
try {
  await host.sh("ostree admin deploy --stage --karg-append foo=bar lab/base; chattr +i /boot");
  await host.reboot();
  const journal = await host.sh(`journalctl -o json ${UNITS.map((unit) => `-u ${unit}`).join(" ")}`);
  const files = {
    "proc/cmdline": await host.sh("cat /proc/cmdline"),
    "proc/sys/kernel/random/boot_id": await host.sh("cat /proc/sys/kernel/random/boot_id"),
    "journal.json": journal.replace(/.+/g, (line) => JSON.stringify(JSON.parse(line), FIELDS.split(" "))),
  };
  const folder = new URL("host/", import.meta.url);
  rmSync(folder, { recursive: true, force: true });
  for (const [path, text] of Object.entries(files)) {
    const file = new URL(path, folder);
    mkdirSync(new URL(".", file), { recursive: true });
    writeFileSync(file, `${text}\n`);
  }
} finally {
  await host.stop();
}
