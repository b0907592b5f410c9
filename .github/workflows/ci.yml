name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - uses: Swatinem/rust-cache@v2
      - run: sudo apt-get update && sudo apt-get install --yes tmux
      - run: .ci/run

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, platform: linux-x64 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, platform: linux-arm64 }
          - { runner: macos-15, target: aarch64-apple-darwin, platform: darwin-arm64 }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, platform: darwin-x64 }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, platform: win32-x64, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      BINARY: target/${{ matrix.target }}/release/cortex-lsp${{ matrix.suffix }}
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: cargo test --workspace --locked
      # On Linux this builds against an old glibc. The archive and the extension take the same binary.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out dist
      - name: Try the binary
        run: '"$BINARY" check --exit-zero tests/demo'
      - name: Package the archive and the extension
        run: |
          mkdir release
          cp dist/*.whl release
          tar -czf "release/cortex-lsp-$PLATFORM.tar.gz" LICENSE -C "$(dirname "$BINARY")" "$(basename "$BINARY")"
          npm ci --ignore-scripts
          npm run vsix -- --server "$BINARY" --target "$PLATFORM" --out "release/cortex-lsp-$PLATFORM.vsix"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: release

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: release
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" release/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
