# A guestroom host. docs/deployment.md gives the options that its jail needs from `docker run`.
ARG BASE=debian:12-slim

FROM $BASE AS build
WORKDIR /source
COPY scripts/install-packages scripts/
RUN scripts/install-packages build
COPY . .
RUN packaging/linux/build-deb

FROM $BASE
# Agents by name or as npm packages, such as "claude codex", and Debian packages for them to use.
ARG AGENTS=""
ARG PACKAGES="git"
COPY --from=build /source/build-deb/*.deb /source/packaging/docker/install-agents /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/*.deb curl tini libpq5 $PACKAGES \
    && /tmp/install-agents $AGENTS \
    && rm -rf /tmp/* /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
    && useradd --uid 10001 --create-home guestroom \
    && install -d -o guestroom -g guestroom -m 700 /var/lib/guestroom

USER 10001
ENV GUESTROOM_HOME=/var/lib/guestroom
VOLUME /var/lib/guestroom
EXPOSE 7443
HEALTHCHECK --interval=30s --timeout=5s \
    CMD ["curl", "-fsk", "--noproxy", "*", "https://127.0.0.1:7443/healthz"]
# tini collects any process that loses its parent.
ENTRYPOINT ["tini", "--", "guestroom"]
CMD ["serve", "--admin", "off"]
