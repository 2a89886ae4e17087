services:
  pricefit:
    build: .
    ports:
      - "127.0.0.1:8000:8000"
    volumes:
      - models:/data/models_store
    restart: unless-stopped

volumes:
  models:
