# A database, a coordinator and a worker on one machine. docs/fleet.md has the steps.
name: opposition

x-opposition: &opposition
  image: opposition
  restart: unless-stopped
  init: true

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_DB: opposition
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 2s
      retries: 30

  coordinator:
    <<: *opposition
    # Only this service builds the image, which the worker shares.
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      # `with-compilers` lets the worker build engines from git.
      target: ${OPPOSITION_IMAGE_TARGET:-slim}
    # The pages are published on loopback alone, so a browser is spared a self-signed certificate.
    command: [coordinator, --listen=0.0.0.0:7171, "--http=http://0.0.0.0:7172"]
    environment:
      # This network does not leave the machine.
      OPPOSITION_DATABASE_URL: postgres://postgres@postgres/opposition?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD}
      OPPOSITION_TOKEN: ${OPPOSITION_TOKEN:?choose a long random token}
    ports: ["127.0.0.1:7171:7171", "127.0.0.1:7172:7172"]
    depends_on:
      postgres: { condition: service_healthy }

  worker:
    <<: *opposition
    pull_policy: never
    command: [worker, --coordinator=coordinator:7171]
    environment:
      OPPOSITION_TOKEN: ${OPPOSITION_WORKER_TOKEN:-${OPPOSITION_TOKEN}}
      OPPOSITION_ALLOW_ENGINES: ${OPPOSITION_ALLOW_ENGINES:-false}
    stop_grace_period: 2m
    depends_on: [coordinator]

volumes:
  database:
