# Gates a pull request that changes the agent's version or configuration.
# canarygrid.yaml names the arms: `pinned` is today's, and `next` is the proposal.
name: Agent upgrade gate
on:
  pull_request:
    paths: [canarygrid.yaml, "agent-config*/**"]
permissions:
  contents: read
  pull-requests: write
jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
      # Replace this with the repository and commit of your copy of canarygrid.
      - uses: your-org/canarygrid@main
        id: gate
        with:
          baseline: pinned
          candidate: next
          mode: live
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - name: Comment with the report
        if: ${{ !cancelled() && steps.gate.outputs.verdict != 'error' }}
        run: gh pr comment "$NUMBER" --body-file "$REPORT" --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          REPORT: ${{ steps.gate.outputs.markdown }}
