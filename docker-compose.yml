# Menagerie with PostgreSQL, on Linux. Set POSTGRES_PASSWORD, and any setting below, in a .env file.
services:
  menagerie:
    build: .
    # Multicast does not cross Docker's own networks.
    network_mode: host
    environment:
      MENAGERIE_DATABASE_URL: postgres://menagerie@127.0.0.1:${POSTGRES_PORT:-5433}/menagerie
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      MENAGERIE_LISTEN: ${MENAGERIE_LISTEN:-}
      MENAGERIE_TOKEN: ${MENAGERIE_TOKEN:-}
      MENAGERIE_TRUSTED_NETWORKS: ${MENAGERIE_TRUSTED_NETWORKS:-}
      MENAGERIE_SACN_INTERFACE: ${MENAGERIE_SACN_INTERFACE:-}
      MENAGERIE_DEMO: ${MENAGERIE_DEMO:-}
    ulimits:
      # Lets the frame thread take real-time priority.
      rtprio: 40
    volumes:
      - state:/var/lib/menagerie
    depends_on:
      database:
        condition: service_healthy
    restart: unless-stopped

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: menagerie
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5433}:5432
    volumes:
      - library:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, menagerie]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  library:
  state:
