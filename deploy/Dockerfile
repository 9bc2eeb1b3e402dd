# From the repository's root: docker build -f deploy/Dockerfile -t gatelatch .
ARG NODE=node:24-slim

FROM ${NODE} AS build
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build \
 && npm prune --omit=dev --omit=peer --ignore-scripts \
 && mkdir -p /app \
 && cp -r package.json node_modules dist /app \
 && rm -r /app/dist/lib

FROM ${NODE}
# The program belongs to root, so the user that runs it cannot change it.
COPY --from=build /app /opt/gatelatch
RUN ln -s /opt/gatelatch/dist/cli.js /usr/local/bin/gatelatch \
 && install -d -o 10001 -g 10001 -m 700 /var/lib/gatelatch
USER 10001:10001
ENV GATELATCH_HOME=/var/lib/gatelatch GATELATCH_DESKTOP=off HOME=/nonexistent
WORKDIR /var/lib/gatelatch
VOLUME /var/lib/gatelatch
EXPOSE 7468 7469
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:7469/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["gatelatch"]
CMD ["serve", "--json", "--policy", "/etc/gatelatch/gatelatch.yaml", "--host", "0.0.0.0", "--monitor", "0.0.0.0:7469", \
     "--tls-cert", "/etc/gatelatch/cert.pem", "--tls-key", "/etc/gatelatch/key.pem"]
