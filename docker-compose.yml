# The service on PostgreSQL and Valkey. docs/deployment.md explains it.
# It needs POSTGRES_PASSWORD and VALKEY_PASSWORD, of letters and digits, in .env beside this file.
name: cltriage

x-broker: &broker
  CLTRIAGE_BROKER_URL: valkey://:${VALKEY_PASSWORD:?set it in .env}@valkey:6379/0

x-confined: &confined
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-worker: &worker
  <<: *confined
  command: [cltriage, worker]
  environment: *broker
  networks: [jobs]
  depends_on:
    valkey: {condition: service_healthy}
  stop_grace_period: 3m
  healthcheck:
    test: [CMD, cltriage, worker, --check]
    interval: 30s
    timeout: 15s
    start_period: 1m

services:
  web:
    <<: *confined
    build: {context: ., target: web}
    command: [cltriage, serve, --host, 0.0.0.0, --port, "8000"]
    env_file:
      - {path: .env, required: false}
    environment:
      <<: *broker
      CLTRIAGE_DATABASE_URL: postgresql://cltriage:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/cltriage
    ports: ["${WEB_PORT:-8000}:8000"]
    volumes: ["web:/data"]
    networks: [default, database, jobs]
    depends_on:
      postgres: {condition: service_healthy}
      valkey: {condition: service_healthy}
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=5)"]
      interval: 10s
      timeout: 10s
      start_period: 1m

  worker:
    <<: *worker
    build: {context: ., target: worker}

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build: {context: ., target: gpu-worker}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}

  postgres:
    <<: *confined
    image: postgres:17-bookworm
    user: postgres
    environment:
      POSTGRES_USER: cltriage
      POSTGRES_DB: cltriage
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, cltriage]
      interval: 5s
      start_period: 30s

  # It has no volume: the database is the ledger, and sends again whatever the broker forgets.
  valkey:
    <<: *confined
    image: valkey/valkey:8
    user: valkey
    command: [valkey-server, --port, "6379", --save, "", --requirepass, "${VALKEY_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD:?set it in .env}
    networks: [jobs]
    healthcheck:
      test: [CMD, valkey-cli, -e, -p, "6379", ping]
      interval: 5s

# Workers compile strangers' code: they reach neither the database nor the internet.
networks:
  database: {internal: true}
  jobs: {internal: true}

volumes:
  postgres:
  web:
