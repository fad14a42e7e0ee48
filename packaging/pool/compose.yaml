# A pool of three hosts on one Docker engine. docs/pool.md has the steps, and what was tested.
name: guestroom

x-guestroom: &guestroom
  image: guestroom
  build:
    context: ../..
    args:
      AGENTS: ${AGENTS:-}
  environment:
    GUESTROOM_DATABASE: postgres://guestroom@database/guestroom
    PGPASSWORD: ${DATABASE_PASSWORD:?put DATABASE_PASSWORD in .env}
    GUESTROOM_SECRET: ${GUESTROOM_SECRET:?put a GUESTROOM_SECRET of 32 characters or more in .env}
  depends_on:
    database:
      condition: service_healthy
  cap_drop: [ALL]

x-host: &host
  <<: *guestroom
  restart: unless-stopped
  stop_grace_period: 70s
  # What the jail needs.
  security_opt:
    - no-new-privileges
    - seccomp=unconfined
    - apparmor=unconfined
    - systempaths=unconfined
  networks:
    default:
      aliases: [hosts]

services:
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: guestroom
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?put DATABASE_PASSWORD in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, guestroom]
      interval: 2s

  host1:
    <<: *host
    hostname: host1
    volumes: [host1:/var/lib/guestroom]
  host2:
    <<: *host
    hostname: host2
    volumes: [host2:/var/lib/guestroom]
  host3:
    <<: *host
    hostname: host3
    volumes: [host3:/var/lib/guestroom]

  # Writes the pool's TLS key for HAProxy, and ends.
  key:
    <<: *guestroom
    command: [pool, key, /var/lib/guestroom/guestroom.pem]
    volumes: [key:/var/lib/guestroom]

  haproxy:
    image: haproxy:lts
    restart: unless-stopped
    # The key's owner.
    user: "10001"
    cap_drop: [ALL]
    command: [haproxy, -f, /config/haproxy.cfg, -f, /config/hosts-by-name.cfg]
    environment:
      POOL_HOSTS: hosts
      POOL_KEY: /key/guestroom.pem
    ports: ["7443:7443"]
    volumes:
      - ./haproxy.cfg:/config/haproxy.cfg:ro
      - ./hosts-by-name.cfg:/config/hosts-by-name.cfg:ro
      - key:/key:ro
    depends_on:
      key:
        condition: service_completed_successfully

volumes:
  database:
  host1:
  host2:
  host3:
  key:
