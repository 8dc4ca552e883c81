# Each night, compares the newest release with the pinned one. Scripted, so it needs no key.
name: Agent nightly
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  nightly:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      # Replace this with the repository and commit of your copy of canarygrid.
      - uses: your-org/canarygrid@main
        with:
          baseline: claude-code@2.1.92
          candidate: claude-code@latest
          mode: scripted
      - name: Keep the trial table and the report
        if: ${{ !cancelled() }}
        run: |
          canarygrid metrics canarygrid-run --format csv > trials.csv
          # Its exit code is the verdict, which the step above has given.
          canarygrid compare canarygrid-run --format html > report.html || test -s report.html
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: trials
          path: |
            trials.csv
            report.html
