name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    # Debian, because Ubuntu ships Chromium only as a snap. Slurm and the mounts need privileges.
    container:
      image: python:3.11-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "*"
      - run: bash .ci/run
        env:
          PYTEST_ADDOPTS: --without-real-data # it is no part of the repository
