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

# autopilot: the job route was added by `autopilot ci convert`, and --undo removes it [8fdfa25b]
# autopilot: was "runs-on: &linux ubuntu-24.04 # the same everywhere" [3d3cf961]
# autopilot: was "runs-on: *linux" [ff24155a]
# autopilot: was "runs-on: *linux" [0df195fc]
# autopilot: was "needs: all-green" [57757440]
# autopilot: was "needs: [ship]" [95c08a9a]
# autopilot: was "runs-on: [ubuntu-24.04]" [d5476652]
jobs:
  route:
    runs-on: ubuntu-slim
    timeout-minutes: 2
    continue-on-error: true
    steps:
      - id: autopilot
        uses: acme/autopilot/clients/action@v1
        with:
          api-url: https://autopilot.example.com
          api-key: ${{ secrets.AUTOPILOT_API_KEY }}
          jobs: |
            changes: ubuntu-24.04
            lint: ubuntu-24.04
            test (ubuntu-24.04): ubuntu-24.04
            test (ubuntu-24.04-arm): ubuntu-24.04-arm
            test (windows-2025): windows-2025
            integration: {default: ${{ toJSON(vars.BIG_RUNNER || 'ubuntu-24.04') }}, docker: true}
            notify: ubuntu-24.04
          names: |
            changes: 'Plan: what changed?'
            test (ubuntu-24.04): Test on ubuntu-24.04, Node *
            test (ubuntu-24.04-arm): Test on ubuntu-24.04-arm, Node *
            test (windows-2025): Test on windows-2025, Node *
    outputs:
      runners: ${{ steps.autopilot.outputs.runners }}

  # Decides what the other jobs have to do.
  changes:
    name: "Plan: what changed?"
    needs: route
    if: ${{ success() || (needs.route.result != 'success' && !cancelled()) }}
    runs-on: ${{ fromJSON(needs.route.outputs.runners || '{}').changes || 'ubuntu-24.04' }} # the same everywhere
    outputs:
      code: ${{ steps.filter.outputs.code }}
    steps:
      - id: filter
        run: echo code=true >> "$GITHUB_OUTPUT"

  lint:
    needs: route
    if: ${{ success() || (needs.route.result != 'success' && !cancelled()) }}
    runs-on: ${{ fromJSON(needs.route.outputs.runners || '{}').lint || 'ubuntu-24.04' }}
    steps:
      - run: make lint

  test:
    name: Test on ${{ matrix.os }}, Node ${{ matrix.node }}
    needs:
      - changes # cheap
      - lint
      - route
    if: |
      (success() || (needs.route.result != 'success' && !cancelled() && needs.changes.result == 'success' && needs.lint.result == 'success')) && (needs.changes.outputs.code == 'true'
      || github.ref == 'refs/heads/main')
    runs-on: ${{ fromJSON(needs.route.outputs.runners || '{}')[format('test ({0})', matrix.os)] || matrix.os }}
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
        node: [22, 24]
        include:
          - {os: windows-2025, node: 24}
    steps:
      - run: make test

  integration:
    needs: [route, lint]
    if: ${{ success() || (needs.route.result != 'success' && !cancelled() && needs.lint.result == 'success') }}
    runs-on: ${{ fromJSON(needs.route.outputs.runners || '{}').integration || vars.BIG_RUNNER || 'ubuntu-24.04' }}
    services:
      database:
        image: postgres
    steps:
      - run: make integration

  train:
    needs: [test]
    if: ${{ success() || (!cancelled() && !contains(needs.*.result, 'failure') && !contains(needs.*.result, 'cancelled') && !contains(needs.*.result, 'skipped')) }}
    runs-on: [self-hosted, linux]
    steps:
      - run: make model

  all-green:
    needs: [test, integration]
    if: always()
    runs-on: ubuntu-24.04
    steps:
      - run: ./check
        env:
          RESULTS: ${{ toJSON(needs) }}

  ship:
    needs: [all-green, test, integration, route]
    if: (success() || (needs.route.result != 'success' && !cancelled() && needs.all-green.result == 'success' && needs.test.result == 'success' && needs.integration.result == 'success')) && (github.ref == 'refs/heads/main')
    runs-on: ubuntu-24.04
    environment: production
    steps:
      - run: make ship

  notify:
    needs: [ship, all-green, test, integration, changes, lint, route]
    if: (failure() && (needs.route.result == 'success' || needs.ship.result == 'failure' || needs.all-green.result == 'failure' || needs.test.result == 'failure' || needs.integration.result == 'failure' || needs.changes.result == 'failure' || needs.lint.result == 'failure'))
    runs-on: ${{ fromJSON(needs.route.outputs.runners || '{}').notify || 'ubuntu-24.04' }}
    steps:
      - run: ./notify
