# Every Failform executable in one image. From the repository's root:
#   podman build -t failform:0.1.0 .
FROM docker.io/library/node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm run build \
 && npm pack --ignore-scripts --pack-destination /tmp \
 && npm install --global --ignore-scripts --prefix /opt/failform /tmp/failform-*.tgz

FROM docker.io/library/node:24-bookworm-slim
# The device connectors need ssh, and exec needs something to reap orphans.
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates openssh-client tini \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/failform /usr/local
USER 1000
ENTRYPOINT ["tini", "--"]
CMD ["failform", "--help"]
