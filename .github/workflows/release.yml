# Builds an archive for each platform, runs a tune from it, and for a tag drafts a release with all of them.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        # The platforms that the embedded database has code for. The older Ubuntu asks less of a user's glibc.
        os: [ubuntu-22.04, macos-15, windows-2022]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal
          rustup default 1.95
      - name: Build the archive
        run: PROFILE=dist deploy/archive
      - name: Run a tune from it
        run: |
          mkdir unpacked
          tar -xzf target/opposition-*.tar.gz -C unpacked --strip-components 1
          unpacked/bin/opposition tune --data-dir unpacked/data --games 200 --nodes 100 --verify 20 --out tuned.txt
          grep '^queen, ' tuned.txt
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/opposition-*.tar.gz
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: archive
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum opposition-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes opposition-*.tar.gz SHA256SUMS
