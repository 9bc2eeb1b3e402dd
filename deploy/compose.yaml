# A sidecar and its database on one machine. docs/deploy.md has the steps.
name: gatelatch

services:
  gatelatch:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    # Plain HTTP is safe only while the port below stays on loopback, and no other container joins these networks.
    command: serve --json --policy /etc/gatelatch/gatelatch.yaml --host 0.0.0.0 --unsafe-plain-http --monitor 0.0.0.0:7469
    ports:
      - 127.0.0.1:7468:7468
      - 127.0.0.1:7469:7469
    environment:
      GATELATCH_STORE: postgres://gatelatch@postgres/gatelatch?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:?put a new password in deploy/.env}
    volumes:
      # The folder, since an editor's save replaces the file, and a mounted file would stay as it was.
      - ./policy:/etc/gatelatch:ro
      - state:/var/lib/gatelatch
    networks: [default, database]
    depends_on:
      postgres:
        condition: service_healthy
    init: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ulimits:
      nofile: 65536
    stop_grace_period: 15s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: gatelatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a new password in deploy/.env}
    volumes:
      - ledger:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      # Over TCP, which the server that first fills the folder does not offer.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, gatelatch]
      interval: 2s
      retries: 30
    restart: unless-stopped

networks:
  database:
    internal: true

volumes:
  ledger:
  state:
