name: CI
on: [push, pull_request]

jobs:
  route:
    name: Choose runners
    runs-on: ubuntu-slim
    timeout-minutes: 2
    continue-on-error: true
    outputs:
      runners: ${{ steps.autopilot.outputs.runners }}
    steps:
      - id: autopilot
        uses: OWNER/autopilot/clients/action@main
        with:
          api-url: https://autopilot.example.com
          api-key: ${{ secrets.AUTOPILOT_API_KEY }}
          jobs: |
            test: ubuntu-latest
            package: ubuntu-24.04-arm
          names: |
            test: Unit tests on Node *
            package: Package / *

  test:
    name: Unit tests on Node ${{ matrix.node }}
    needs: route
    if: ${{ !cancelled() }}
    runs-on: ${{ fromJSON(needs.route.outputs.runners || '{}').test || 'ubuntu-latest' }}
    strategy:
      matrix:
        node: [22, 24]
    steps:
      - uses: actions/checkout@v5
      - run: echo "Your tests go here"

  package:
    name: Package
    needs: route
    if: ${{ !cancelled() }}
    uses: ./.github/workflows/package.yml
    with:
      runner: ${{ fromJSON(needs.route.outputs.runners || '{}').package || 'ubuntu-24.04-arm' }}
