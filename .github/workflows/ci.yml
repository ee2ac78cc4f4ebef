name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container:
      # Debian 12, with git. The labs make namespaces, mounts and control groups, and containerd's
      # overlays cannot lie on the container's own, so /tmp is a volume.
      image: node:20-bookworm
      options: --privileged --init --cgroupns=host
      volumes:
        - /tmp
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Use the npm that package.json names
        run: npm install --global "$(node --print 'require("./package.json").packageManager')"
      - name: Let git clone the checkout, which the runner's user owns
        run: git config --system safe.directory '*'
      - run: .ci/run
