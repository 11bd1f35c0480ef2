# Runs a coding agent in a fresh container, and fails the job unless the gate was on.
name: Agent
on: workflow_dispatch
permissions:
  contents: read

jobs:
  agent:
    runs-on: ubuntu-24.04
    container: node:20
    env:
      # Or codex, or copilot.
      CLIENT: claude-code
    steps:
      - uses: actions/checkout@v4
      - run: npm install -g subwarden @anthropic-ai/claude-code
      # Managed hooks need no approval in Codex, and the checkout's own settings cannot turn them off.
      - run: subwarden install --scope managed --client "$CLIENT"
      - run: subwarden doctor --client "$CLIENT"
      # Or `codex exec "..."`, or `copilot -p "..."`.
      - run: claude -p "Review the latest commit."
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - run: subwarden doctor --client "$CLIENT" --require-fired
