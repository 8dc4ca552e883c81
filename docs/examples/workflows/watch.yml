# Gates each new release of the arm `pinned`, and opens a pull request for one that passes.
name: Agent releases
on:
  schedule:
    - cron: "23 */6 * * *"
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
concurrency: agent-releases
jobs:
  watch:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
      - name: Recall which releases were announced
        uses: actions/cache/restore@v4
        with:
          path: canarygrid-runs
          key: agent-releases-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: agent-releases-
      # Replace this with the repository and commit of your copy of canarygrid.
      - uses: your-org/canarygrid@main
        id: watch
        with:
          watch: pinned
          out: canarygrid-runs
        env:
          # canarygrid.yaml names this variable under `watch.webhook_env`.
          SLACK_WEBHOOK: ${{ secrets.SLACK_WEBHOOK }}
      - name: Remember them, and any post that failed
        uses: actions/cache/save@v4
        if: ${{ always() }}
        with:
          path: canarygrid-runs
          key: agent-releases-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Open or update the pull request
        if: ${{ !cancelled() && steps.watch.outputs.version }}
        run: |
          # This version has been proposed already, and perhaps declined.
          if git fetch --depth 1 origin agent-upgrade && git diff --quiet FETCH_HEAD -- canarygrid.yaml; then
            exit 0
          fi
          title="Upgrade the coding agent to $VERSION"
          git switch --create agent-upgrade
          git -c user.name=canarygrid -c user.email=canarygrid@localhost commit --message "$title" canarygrid.yaml
          git push --force origin agent-upgrade
          if [ -n "$(gh pr list --head agent-upgrade --json number --jq '.[].number')" ]; then
            gh pr edit agent-upgrade --title "$title" --body-file "$REPORT"
          else
            gh pr create --head agent-upgrade --title "$title" --body-file "$REPORT"
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          REPORT: ${{ steps.watch.outputs.markdown }}
          VERSION: ${{ steps.watch.outputs.version }}
