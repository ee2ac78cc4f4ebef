import type { Family } from "../rule.js";

/** Volumes, configuration and pod networking. */
export const mounts: Family = {
  rules: [
    {
      name: "VolumeSourceNotSynced",
      match: /failed to sync (?:secret|configmap) cache|object "[^"]+"\/"[^"]+" not registered/,
      retryable: true,
      fault: "infrastructure",
      hint: "The kubelet has not fetched it yet. If this lasts, check the node's connection to the API server.",
    },
    {
      name: "MissingSecret",
      match: /\bsecrets? "[^"]+" not found/,
      retryable: false,
      fault: "user",
      hint: "Create the secret in the pod's namespace, correct its name, or mark the reference optional.",
    },
    {
      name: "MissingConfigMap",
      match: /\bconfigmaps? "[^"]+" not found/,
      retryable: false,
      fault: "user",
      hint: "Create the config map in the pod's namespace, correct its name, or mark the reference optional.",
    },
    {
      name: "MissingConfigKey",
      match: /couldn't find key \S+ in (?:Secret|ConfigMap)|references non-existent (?:secret|config) key/,
      retryable: false,
      fault: "user",
      hint: "Add the key, or correct its name in the pod.",
    },
    {
      name: "HostPathMismatch",
      match: /hostPath type check failed|bind source path does not exist/,
      retryable: false,
      fault: "user",
      hint: "Create the path on the machine, or correct the volume's path or type.",
    },
    {
      name: "VolumeInUse",
      match: /Multi-Attach error|is already exclusively attached/,
      retryable: true,
      fault: "infrastructure",
      hint: "Another node still holds the volume. Wait for the old pod to end; a Deployment with such a volume needs strategy: Recreate.",
    },
    {
      name: "StorageDriverMissing",
      match: /not found in the list of registered CSI drivers/,
      retryable: true,
      fault: "infrastructure",
      hint: "Check that the CSI driver's pod is running on this node.",
    },
    {
      name: "MountFailed",
      match:
        /wrong fs type, bad option|mount\.nfs4?: access denied|unknown filesystem type|special device \S+ does not exist/,
      retryable: false,
      fault: "infrastructure",
      hint: "Check the device or export, its file system type, and that the machine has its mount helper. `dmesg` may say more.",
    },
    {
      name: "VolumeAttachFailed",
      match: /Unable to attach or mount volumes|AttachVolume\.Attach failed/,
      retryable: true,
      fault: "infrastructure",
      hint: "See the pod's other events and the storage driver's log for the volume that is named.",
    },
    {
      name: "PodAddressesExhausted",
      match: /no IP addresses available in range|failed to assign an IP address/i,
      retryable: true,
      fault: "infrastructure",
      hint: "The node's pod addresses are used up. Remove pods or leaked leases, or widen the range.",
    },
    {
      name: "PodNetworkNotReady",
      match:
        /cni (?:plugin not initialized|config uninitialized)|NetworkPluginNotReady|no CNI configuration file|failed to find plugin "[^"]+" in path|subnet\.env: no such file/i,
      retryable: true,
      fault: "infrastructure",
      hint: "Check that the network plugin's pod is running on this node, and has written /etc/cni/net.d.",
    },
    {
      name: "InvalidSysctl",
      match: /write \/proc\/sys\/\S+: invalid argument|forbidden sysctl/,
      retryable: false,
      fault: "user",
      hint: "Correct the sysctl in the pod's securityContext. An unsafe one must also be allowed by the kubelet.",
    },
  ],
};
