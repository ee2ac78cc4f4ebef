import { rule } from "../built-in-rule.js";

/** Volumes, configuration and pod networking. */
export const mounts = [
  rule("VolumeSourceNotSynced", {
    match: /failed to sync (?:secret|configmap) cache|object "[^"]+"\/"[^"]+" not registered/,
    hint: "The kubelet has not fetched it yet. If this lasts, check the node's connection to the API server.",
  }),
  rule("MissingSecret", {
    match: /\bsecrets? "[^"]+" not found/,
    names: /\bsecrets? "([^"]+)" not found/,
    hint: "Create the secret in the pod's namespace, correct its name, or mark the reference optional.",
  }),
  rule("MissingConfigMap", {
    match: /\bconfigmaps? "[^"]+" not found/,
    names: /\bconfigmaps? "([^"]+)" not found/,
    hint: "Create the config map in the pod's namespace, correct its name, or mark the reference optional.",
  }),
  rule("MissingConfigKey", {
    match: /couldn't find key \S+ in (?:Secret|ConfigMap)|references non-existent (?:secret|config) key/,
    names: /find key (\S+) in \w+ (\S+)|non-existent \w+ key: (\S+)/,
    hint: "Add the key, or correct its name in the pod.",
  }),
  rule("HostPathMismatch", {
    match: /hostPath type check failed|bind source path does not exist/,
    names: /(?:check failed|does not exist): (\S+)/,
    hint: "Create the path on the machine, or correct the volume's path or type.",
  }),
  rule("VolumeInUse", {
    match: /Multi-Attach error|is already exclusively attached/,
    hint: "Another node still holds the volume. Wait for the old pod to end; a Deployment with such a volume needs strategy: Recreate.",
  }),
  rule("StorageDriverMissing", {
    match: /not found in the list of registered CSI drivers/,
    hint: "Check that the CSI driver's pod is running on this node.",
  }),
  rule("MountFailed", {
    match:
      /wrong fs type, bad option|mount\.nfs4?: access denied|unknown filesystem type|special device \S+ does not exist/,
    names: /(?:while mounting|superblock on|special device) ([^\s,]+)|filesystem type '(\w+)/,
    hint: "Check the device or export, its file system type, and that the machine has its mount helper. `dmesg` may say more.",
  }),
  rule("VolumeAttachFailed", {
    match: /Unable to attach or mount volumes|AttachVolume\.Attach failed/,
    // Waiting mends none of these, and the cloud's own words say more.
    unless: /denied|unauthorized|not authorized|AuthorizationFailed|forbidden|not ?found|does not exist/i,
    hint: "See the pod's other events and the storage driver's log for the volume that is named.",
  }),
  rule("PodAddressesExhausted", {
    match: /no IP addresses available in range|failed to assign an IP address/i,
    hint: "The node's pod addresses are used up. Remove pods or leaked leases, or widen the range.",
  }),
  rule("PodNetworkNotReady", {
    match: {
      runtime: /cni (?:plugin not initialized|config uninitialized)|no CNI configuration file/i,
      kubelet: /NetworkPluginNotReady/i,
      plugin: /failed to find plugin "[^"]+" in path|subnet\.env: no such file/i,
    },
    hint: "Check that the network plugin's pod is running on this node, and has written /etc/cni/net.d.",
  }),
  rule("InvalidSysctl", {
    match: /write \/proc\/sys\/\S+: invalid argument|forbidden sysctl/,
    hint: "Correct the sysctl in the pod's securityContext. An unsafe one must also be allowed by the kubelet.",
  }),
];
