# Checks every change, and ships main.
name: CI
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # Decides what the other jobs have to do.
  changes:
    name: "Plan: what changed?"
    runs-on: &linux ubuntu-24.04 # the same everywhere
    outputs:
      code: ${{ steps.filter.outputs.code }}
    steps:
      - id: filter
        run: echo code=true >> "$GITHUB_OUTPUT"

  lint:
    runs-on: *linux
    steps:
      - run: make lint

  test:
    name: Test on ${{ matrix.os }}, Node ${{ matrix.node }}
    needs:
      - changes # cheap
      - lint
    if: |
      needs.changes.outputs.code == 'true'
      || github.ref == 'refs/heads/main'
    runs-on: ${{ matrix.os }}
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
        node: [22, 24]
        include:
          - {os: windows-2025, node: 24}
    steps:
      - run: make test

  integration:
    needs: lint
    runs-on: ${{ vars.BIG_RUNNER || 'ubuntu-24.04' }}
    services:
      database:
        image: postgres
    steps:
      - run: make integration

  train:
    needs: [test]
    runs-on: [self-hosted, linux]
    steps:
      - run: make model

  all-green:
    needs: [test, integration]
    if: always()
    runs-on: *linux
    steps:
      - run: ./check
        env:
          RESULTS: ${{ toJSON(needs) }}

  ship:
    needs: all-green
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-24.04
    environment: production
    steps:
      - run: make ship

  notify:
    needs: [ship]
    if: failure()
    runs-on: [ubuntu-24.04]
    steps:
      - run: ./notify
