# The App, a second worker and PostgreSQL.
# Put Simmer's settings and a POSTGRES_PASSWORD of letters and digits in .env.
x-simmer: &simmer
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    SIMMER_DATABASE_URL: postgresql://simmer:${POSTGRES_PASSWORD:?set it in .env}@database/simmer
  volumes: ["data:/data"]
  security_opt: [no-new-privileges=true]
  cap_drop: [ALL]
  stop_grace_period: 2m # longer than SIMMER_DRAIN_SECONDS
  depends_on:
    database:
      condition: service_healthy

services:
  app:
    <<: *simmer
    ports: ["127.0.0.1:8000:8000"] # put a TLS proxy in front

  worker:
    <<: *simmer
    command: [worker, --port, "8000"]

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: simmer
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, simmer]
      interval: 5s

volumes:
  data:
  database:
