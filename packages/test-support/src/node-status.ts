/** What a daemon has published on its Node. */
export async function published(lab, name) {
  const node = await lab.read(`/api/v1/nodes/${name}`);
  const { annotations = {} } = node.metadata;
  return {
    annotations,
    state: annotations["failform/state"],
    reason: annotations["failform/reason"],
    error: JSON.parse(annotations["failform/error"] ?? "null"),
    condition: node.status.conditions?.find(({ type }) => type === "ConfigDegraded"),
    cordoned: node.spec.unschedulable === true,
  };
}

/** The nodes that hold a slot to update. */
export async function slotHolders(lab) {
  const path = "/apis/coordination.k8s.io/v1/namespaces/failform/leases";
  return (await lab.read(path)).items.map(({ spec }) => spec.holderIdentity);
}
