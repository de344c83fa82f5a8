on: push
jobs:
  route:
    runs-on: ubuntu-slim
    outputs:
      runner: ${{ steps.autopilot.outputs.runner }}
    steps:
      - id: autopilot
        uses: OWNER/autopilot/clients/action@main
        with:
          api-url: ${{ vars.AUTOPILOT_URL }}
          api-key: ${{ secrets.AUTOPILOT_API_KEY }}
          default: ubuntu-latest
  test:
    needs: route
    runs-on: ${{ needs.route.outputs.runner || 'ubuntu-latest' }}
    steps:
      - run: echo "Your build goes here"
