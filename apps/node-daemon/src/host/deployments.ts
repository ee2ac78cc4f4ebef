import { z } from "zod";
import { composefsOrigin, mayRunBootc } from "./bootc.js";
import type { Host, Programs } from "./host.js";
import { bootedArguments } from "./kernel-arguments.js";
import type { Tree } from "./tree.js";

interface Deployment {
  stateroot: string;
  checksum: string;
  /** Its folder on the host. Its origin file has the same name, with `.origin`. */
  path: string;
}

interface BootedImage {
  name: string;
  digest?: string | null;
}

// What rpm-ostree and bootc put before an image's name.
const SIGNATURE = /ostree-(?:unverified-image|image-signed|remote-image:[^:]+):/.source;
const TRANSPORT = /(?:docker:\/\/|registry:|containers-storage:)?/.source;
const REGISTRY = /ostree-(?:unverified-registry|remote-registry:[^:]+):/.source;
const PREFIX = new RegExp(`^(?:pivot://|${SIGNATURE}${TRANSPORT}|${REGISTRY})`);

const optionalText = z.string().nullish();

const rpmOstreeEntry = z.object({
  booted: z.boolean().nullish(),
  "container-image-reference": optionalText,
  "container-image-reference-digest": optionalText,
  "custom-origin": z.array(z.string()).nullish(),
  origin: optionalText,
  packages: z.array(z.string()).nullish(),
  "requested-packages": z.array(z.string()).nullish(),
});
const rpmOstreeStatus = z.object({ deployments: z.array(rpmOstreeEntry) });

const bootcImage = z.object({ image: z.object({ image: z.string() }), imageDigest: optionalText });
const bootcStatus = z.object({
  status: z.object({ booted: z.object({ image: bootcImage.nullish() }).nullish() }),
});

/** What the host was booted from: a container image or, for plain ostree, a refspec. */
export async function bootedImage(host: Host): Promise<BootedImage | undefined> {
  const { programs, tree } = host;
  if (programs?.has("rpm-ostree")) {
    const booted = await rpmOstreeDeployment(programs);
    const reference =
      booted?.["container-image-reference"] ?? booted?.["custom-origin"]?.[0] ?? booted?.origin;
    return imageOf(reference, booted?.["container-image-reference-digest"]);
  }
  if (programs?.has("bootc") && mayRunBootc()) {
    const { status } = bootcStatus.parse(JSON.parse(await programs.run("bootc", ["status", "--json"])));
    if (status.booted?.image)
      return imageOf(status.booted.image.image.image, status.booted.image.imageDigest);
  }
  const deployment = await bootedDeployment(host);
  const origin = (deployment ? tree.text(`${deployment.path}.origin`) : composefsOrigin(tree)) ?? "";
  const stated = (key: string): string | undefined => new RegExp(`^${key} *= *(.+)`, "m").exec(origin)?.[1];
  const image = stated("container-image-reference");
  if (!image) return imageOf(stated("custom-url") ?? stated("baserefspec") ?? stated("refspec"));
  if (!deployment || !programs?.has("ostree")) return imageOf(image, stated("manifest_digest"));
  const show = ["show", "--repo=/ostree/repo", "--print-metadata-key=ostree.manifest-digest"];
  return imageOf(image, /'(.+)'/.exec(await programs.run("ostree", [...show, deployment.checksum]))?.[1]);
}

export async function layeredPackages(programs: Programs): Promise<string[]> {
  const booted = await rpmOstreeDeployment(programs);
  return [...(booted?.packages ?? []), ...(booted?.["requested-packages"] ?? [])];
}

async function rpmOstreeDeployment(programs: Programs): Promise<z.infer<typeof rpmOstreeEntry> | undefined> {
  const status = rpmOstreeStatus.parse(JSON.parse(await programs.run("rpm-ostree", ["status", "--json"])));
  return status.deployments.find((deployment) => deployment.booted);
}

export async function bootedDeployment({ programs, tree }: Host): Promise<Deployment | undefined> {
  if (!programs?.has("ostree") || !tree.lstat("/run/ostree-booted"))
    return deploymentNamedBy(bootedArguments(tree) ?? [], tree);
  // The link that the kernel's arguments name goes stale when the boot loader is updated.
  const [, stateroot, name] =
    /^\* (\S+) (\S+)/m.exec(await programs.run("ostree", ["admin", "status"])) ?? [];
  return name ? deploymentAt(tree.resolve(`/ostree/deploy/${stateroot}/deploy/${name}`)) : undefined;
}

export function hasStagedDeployment({ tree }: Host): boolean {
  return tree.lstat("/run/ostree/staged-deployment") !== undefined;
}

/** The deployment that these kernel arguments boot. */
export function deploymentNamedBy(kernelArguments: string[], tree: Tree): Deployment | undefined {
  const link = kernelArguments.findLast((argument) => argument.startsWith("ostree="));
  return link ? deploymentAt(tree.resolve(link.slice("ostree=".length))) : undefined;
}

function deploymentAt(path: string): Deployment | undefined {
  const [, stateroot, checksum] = /\/deploy\/([^/]+)\/deploy\/([\da-f]+)\.\d+$/.exec(path) ?? [];
  return stateroot && checksum ? { stateroot, checksum, path } : undefined;
}

function imageOf(reference: string | null | undefined, digest?: string | null): BootedImage | undefined {
  return reference ? { name: reference.replace(PREFIX, ""), digest } : undefined;
}
