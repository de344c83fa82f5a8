name: CI
on: [push, pull_request]

jobs:
  route:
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
          default: ubuntu-latest
          jobs: |
            test: ubuntu-latest
            build: ubuntu-24.04-arm

  test:
    needs: route
    if: ${{ !cancelled() }}
    runs-on: ${{ fromJSON(needs.route.outputs.runners || '{}').test || 'ubuntu-latest' }}
    strategy:
      matrix:
        node: [22, 24]
    steps:
      - uses: actions/checkout@v5
      - run: echo "Your tests on Node ${{ matrix.node }} go here"

  build:
    needs: route
    if: ${{ !cancelled() }}
    runs-on: ${{ fromJSON(needs.route.outputs.runners || '{}').build || 'ubuntu-24.04-arm' }}
    steps:
      - uses: actions/checkout@v5
      - run: echo "Your build goes here"
