# Copy to .github/workflows/, and set the two SUBWARDEN variables of your repository.
name: Agent rules
on: [push, pull_request]
permissions:
  contents: read
  security-events: write
jobs:
  rules:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Install Subwarden
        env:
          ARCHIVE_URL: ${{ vars.SUBWARDEN_ARCHIVE_URL }}
          SHA256: ${{ vars.SUBWARDEN_SHA256 }}
        run: |
          cd "$RUNNER_TEMP"
          curl --fail --location --output subwarden.tar.gz "$ARCHIVE_URL"
          echo "$SHA256  subwarden.tar.gz" | sha256sum --check
          tar -xzf subwarden.tar.gz --strip-components=1
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - run: subwarden rules check --sarif=rules.sarif
      - if: ${{ !cancelled() }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: rules.sarif
