# A Testflinger agent's configuration. In a lab, each command would call a device connector.
agent_id: rpi4-01
server_address: localhost:8000
job_queues: [rpi4]

# Fails as a connector does: it appends to device-connector-error.json, and exits 1.
provision_command: |
  distro=$(sed -n 's/.*"distro": "\([a-z0-9.-]*\)".*/\1/p' testflinger.json)
  echo "Deploying $distro on $agent_id"
  case $distro in jammy | noble) exit 0 ;; esac
  cat >> device-connector-error.json <<END
  {"provision_exception_info": {
    "exception_name": "ProvisioningError",
    "exception_message": "Cannot deploy $agent_id",
    "exception_cause": "MaasError(\"'$distro' is not a valid distro_series. It should be one of: 'jammy', 'noble'.\")"}}
  END
  exit 1

test_command: echo "Testing $agent_id"
cleanup_command: echo "Released $agent_id"
