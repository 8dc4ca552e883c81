# Gates a pull request that changes the agent's version, instructions, hooks or MCP servers.
# canarygrid.yaml has an arm `pinned`, which is compared with itself as the base branch has it.
name: Agent upgrade gate
on:
  pull_request:
    paths: [canarygrid.yaml, canarygrid-accepted.yaml, "agent-config/**"]
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: agent-gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      # This checks out the merge of the pull request, whose first parent is the base branch.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      # Replace this with the repository and commit of your copy of canarygrid.
      - uses: your-org/canarygrid@main
        id: gate
        with:
          baseline: git:HEAD^1:pinned
          candidate: pinned
          # For `live`, also give this step the provider's key under `env`.
          mode: scripted
      - name: Keep the run, which `canarygrid accept` reads
        uses: actions/upload-artifact@v5
        if: ${{ failure() }}
        with:
          name: canarygrid-run
          path: canarygrid-run
      - name: Keep one comment up to date
        if: ${{ !cancelled() && steps.gate.outputs.verdict != 'error' }}
        run: |
          { echo "$MARK"; cat "$REPORT"; } >comment.md
          id=$(gh api --paginate "repos/$GH_REPO/issues/$NUMBER/comments" \
            --jq '.[] | select(.user.type == "Bot" and (.body | startswith(env.MARK))) | .id' | tail -1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "repos/$GH_REPO/issues/comments/$id" --field body=@comment.md
          else
            gh pr comment "$NUMBER" --body-file comment.md
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          MARK: <!-- canarygrid -->
          NUMBER: ${{ github.event.pull_request.number }}
          REPORT: ${{ steps.gate.outputs.markdown }}
