name: CI
on: [push, pull_request]

jobs:
  route:
    name: Choose a runner
    runs-on: ubuntu-slim
    timeout-minutes: 2
    continue-on-error: true
    outputs:
      runner: ${{ steps.autopilot.outputs.runner }}
    steps:
      - id: autopilot
        uses: OWNER/autopilot/clients/action@main
        with:
          api-url: https://autopilot.example.com
          api-key: ${{ secrets.AUTOPILOT_API_KEY }}
          default: ubuntu-latest

  test:
    name: Run the tests
    needs: route
    if: ${{ !cancelled() }}
    runs-on: ${{ needs.route.outputs.runner || 'ubuntu-latest' }}
    steps:
      - uses: actions/checkout@v5
      - run: echo "Your build goes here"
