apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: worker
  labels:
    machineconfiguration.openshift.io/role: worker
spec:
  kernelArguments:
    - quiet
    - foo=bar
