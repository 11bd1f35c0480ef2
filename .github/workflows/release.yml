name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash
env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  package:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-wasip2
      - if: runner.os == 'Linux'
        run: sudo apt-get install --yes musl-tools
      - run: test "v$(cargo pkgid --package subwarden | sed 's/.*[@#]//')" = "$GITHUB_REF_NAME"
      - run: cargo test --locked --test smoke
      - run: scripts/package
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/archives/*gz

  publish:
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: built
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          registry-url: https://registry.npmjs.org
      # Every job packs the launcher. The one from Linux has the right permissions.
      - run: |
          mkdir packages
          cp built/*/*.tar.gz built/*/subwarden-[a-z]*.tgz built/ubuntu-24.04/subwarden-[0-9]*.tgz packages/
          cd packages && sha256sum -- *gz >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes packages/*
        env:
          GH_TOKEN: ${{ github.token }}
      # The launcher goes last, so that nobody can install it before its native packages exist.
      - run: for package in packages/subwarden-[a-z]*.tgz packages/subwarden-[0-9]*.tgz; do npm publish "./$package"; done
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
