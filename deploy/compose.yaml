# The server, Caddy for HTTPS, and coturn, on one Linux machine. Set DOMAIN and TURN_SECRET in a .env file beside this one.
# All three use the machine's own network: coturn needs thousands of ports, and the server needs players' real addresses.
services:
  reckon:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    network_mode: host
    restart: unless-stopped
    environment:
      RECKON_HOST: 127.0.0.1
      RECKON_TRUST_PROXY: 127.0.0.1
      RECKON_STUN: "stun:${DOMAIN:?}:3478"
      RECKON_TURN: "turn:${DOMAIN}:3478,turn:${DOMAIN}:3478?transport=tcp"
      RECKON_TURN_SECRET: "${TURN_SECRET:?}"

  caddy:
    image: caddy:2
    network_mode: host
    restart: unless-stopped
    configs:
      - source: caddy
        target: /etc/caddy/Caddyfile
    volumes:
      - certificates:/data

  coturn:
    image: coturn/coturn:4
    network_mode: host
    restart: unless-stopped
    command: ["-c", "/etc/coturn/turnserver.conf", "--log-file=stdout"]
    configs:
      - source: coturn
        target: /etc/coturn/turnserver.conf

configs:
  caddy:
    content: |
      ${DOMAIN} {
        reverse_proxy 127.0.0.1:8080
      }
  coturn:
    content: |
      listening-port=3478
      realm=${DOMAIN}
      use-auth-secret
      static-auth-secret=${TURN_SECRET}
      fingerprint
      no-cli
      no-tls
      no-dtls
      no-tcp-relay
      no-multicast-peers
      # On a machine behind NAT, add external-ip=PUBLIC/PRIVATE.
      denied-peer-ip=0.0.0.0-0.255.255.255
      denied-peer-ip=10.0.0.0-10.255.255.255
      denied-peer-ip=100.64.0.0-100.127.255.255
      denied-peer-ip=169.254.0.0-169.254.255.255
      denied-peer-ip=172.16.0.0-172.31.255.255
      denied-peer-ip=192.168.0.0-192.168.255.255
      denied-peer-ip=fc00::-fdff:ffff:ffff:ffff:ffff:ffff:ffff:ffff
      denied-peer-ip=fe80::-febf:ffff:ffff:ffff:ffff:ffff:ffff:ffff
      # The same ranges as IPv6 spells them, which coturn before 4.9 does not see through.
      denied-peer-ip=::ffff:0.0.0.0-::ffff:0.255.255.255
      denied-peer-ip=::ffff:10.0.0.0-::ffff:10.255.255.255
      denied-peer-ip=::ffff:100.64.0.0-::ffff:100.127.255.255
      denied-peer-ip=::ffff:127.0.0.0-::ffff:127.255.255.255
      denied-peer-ip=::ffff:169.254.0.0-::ffff:169.254.255.255
      denied-peer-ip=::ffff:172.16.0.0-::ffff:172.31.255.255
      denied-peer-ip=::ffff:192.168.0.0-::ffff:192.168.255.255
      # Allocations for one node and for all, and bytes a second for one allocation.
      user-quota=400
      total-quota=10000
      max-bps=1000000

volumes:
  certificates:
