# A free web service. Its disk is wiped at every sleep, so the notes live in PostgreSQL: see docs/deploying.md.
services:
  - type: web
    name: ebbnote
    runtime: docker
    plan: free
    region: frankfurt # choose the one nearest the database: frankfurt, oregon, ohio, virginia or singapore
    healthCheckPath: /health
    envVars:
      - key: EBBNOTE_TOKEN
        generateValue: true
      - key: EBBNOTE_DATABASE_URL
        sync: false # Render asks for it
