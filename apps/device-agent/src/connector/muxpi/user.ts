import { jobFailure } from "../commands.js";
import { andFinally, type ControlHost, scriptCommand } from "./control-host.js";

export interface Account {
  name: string;
  password: string;
}

/** Where each kind of Ubuntu image keeps cloud-init's settings: a path that marks it, and the folder. */
const IMAGES = [
  ["ubuntu-seed/snaps", "ubuntu-seed/data/etc/cloud/cloud.cfg.d"],
  ["writable/system-data", "writable/system-data/etc/cloud/cloud.cfg.d"],
  ["writable/etc/cloud", "writable/etc/cloud/cloud.cfg.d"],
  ["cloudimg-rootfs/etc/cloud", "cloudimg-rootfs/etc/cloud/cloud.cfg.d"],
] as const;

// Only labels that we know become paths: they come from the job's image.
const MOUNT = `[ -b "$1" ] || exit 0
for partition in $(lsblk -nrpo NAME "$1"); do
  label=$(as_root blkid -p -s LABEL -o value "$partition") || continue
  case $label in ubuntu-seed | writable | cloudimg-rootfs)
    mkdir "$2/$label"
    as_root mount -o nosuid,nodev "$partition" "$2/$label"
  esac
done`;

const FIND = 'cd "$1"; shift; for mark; do if as_root test -e "$mark"; then echo "$mark"; break; fi; done';

// A link in the image must not lead root to the control host's own files.
const WRITE = `folder=$(as_root realpath -m "$1/$2")
case $folder in "$(realpath "$1")"/*) ;; *) echo "error: $2 is a link that leaves the image" >&2; exit 1 ;; esac
as_root mkdir -p "$folder"
as_root rm -f "$folder"/99-fake?cloud.cfg "$folder/99_testflinger.cfg"
as_root tee "$folder/99_testflinger.cfg" > /dev/null`;

const UNMOUNT = `for mounted in "$1"/*/; do
  if mountpoint -q "$mounted"; then as_root umount "$mounted"; fi
  if [ -d "$mounted" ]; then rmdir "$mounted"; fi
done
rmdir "$1"`;

/** Has the image's cloud-init create the test user at its first boot. */
export async function addUser(control: ControlHost, device: string, account: Account): Promise<void> {
  control.context.log(`adding the user ${account.name} to the image`);
  const root = (await control.run("make a mount point", "mktemp -d")).trim();
  const seed = async (): Promise<void> => {
    await control.run("mount the image", scriptCommand(MOUNT, device, root));
    const found = await control.run(
      "inspect the image",
      scriptCommand(FIND, root, ...IMAGES.map(([mark]) => mark)),
    );
    const folder = IMAGES.find(([mark]) => mark === found.trim())?.[1];
    if (!folder) {
      const message = "create_user needs an Ubuntu image with cloud-init, and this is not one";
      const hint = "set provision_data.create_user to false, and give an image that has its user";
      throw jobFailure(message, undefined, hint);
    }
    await control.run("add the user", scriptCommand(WRITE, root, folder), { input: settingsFor(account) });
  };
  await andFinally(seed, () => control.run("unmount the image", scriptCommand(UNMOUNT, root)));
}

/** As JSON, which is YAML too, and in which no value can become structure. */
function settingsFor({ name, password }: Account): string {
  const user = {
    name,
    plain_text_passwd: password,
    lock_passwd: false,
    shell: "/bin/bash",
    sudo: "ALL=(ALL) NOPASSWD:ALL",
  };
  const userData = `#cloud-config\n${JSON.stringify({ users: [user], ssh_pwauth: true, chpasswd: { expire: false } })}\n`;
  const source = { "user-data": userData, "meta-data": { "instance-id": "testflinger" } };
  return `${JSON.stringify({ datasource_list: ["NoCloud", "None"], datasource: { NoCloud: source } }, null, 2)}\n`;
}
