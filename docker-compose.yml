x-service: &service
  build: .
  restart: unless-stopped
  # Time for requests, and then jobs, to finish.
  stop_grace_period: 1m

# No key, because the ports are published to this machine alone. Before publishing them further,
# replace PRICEFIT_AUTH with PRICEFIT_API_KEY.
x-access: &access
  PRICEFIT_AUTH: "off"
  PRICEFIT_ALLOWED_HOSTS: pricefit,replica

services:
  pricefit:
    <<: *service
    environment: *access
    ports:
      - "127.0.0.1:8000:8000"
    volumes:
      - models:/data/models_store

  # docker compose --profile replicas up replica
  replica:
    <<: *service
    profiles: [replicas]
    command: [pricefit, serve, --host, 0.0.0.0]
    environment:
      <<: *access
      PRICEFIT_DATABASE_URL: postgresql://pricefit:${POSTGRES_PASSWORD:-pricefit}@postgres/pricefit
    ports:
      - "127.0.0.1:8001-8002:8000"
    deploy:
      replicas: 2
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    profiles: [replicas]
    environment:
      POSTGRES_USER: pricefit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-pricefit}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, pricefit]
      interval: 2s
      retries: 30
    volumes:
      - postgres:/var/lib/postgresql/data

volumes:
  models:
  postgres:
