# docker build --build-arg VERSION=1.2.0 -t autopilot .
# docs/container.md says how to run it.

FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
ARG COMMIT=unknown
RUN cmd/release "$VERSION" /dist

# All that the image holds. The server needs /tmp for large exports, and the certificates to call GitHub, Slack and PostgreSQL.
WORKDIR /image
RUN install -D /dist/autopilot-*-linux-"$(go env GOARCH)" usr/local/bin/autopilot \
 && install -D -m 644 /etc/ssl/certs/ca-certificates.crt etc/ssl/certs/ca-certificates.crt \
 && install -D -m 644 -t usr/share/doc/autopilot /src/LICENSE /src/NOTICE /src/static/licences/* \
 && install -d -m 1777 tmp \
 && install -d /empty \
 && echo 'autopilot:x:65532:65532::/data:/sbin/nologin' >etc/passwd \
 && echo 'autopilot:x:65532:' >etc/group

FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /empty /data

# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV PATH=/usr/local/bin AUTOPILOT_ADDR=:8080 AUTOPILOT_DB=/data/autopilot.db
WORKDIR /data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["autopilot"]
CMD ["serve"]
