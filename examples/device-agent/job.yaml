job_queue: rpi4
provision_data:
  distro: jammy-sever # Make it "jammy", and the job passes.
test_data:
  test_cmds: uname -a
