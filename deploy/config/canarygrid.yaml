## Settings for the Compose stack. The coordinator reads schedules, and workers read providers.

retention: 90d

# schedules:
#   nightly:
#     cron: "0 2 * * *"
#     baseline: claude-code@2.1.92
#     candidate: claude-code@latest
#     webhook_env: CANARYGRID_WEBHOOK
