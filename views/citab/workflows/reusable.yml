name: Package
on:
  workflow_call:
    inputs:
      runner:
        type: string
        required: true

jobs:
  image:
    name: Build the image
    runs-on: ${{ inputs.runner }}
    steps:
      - uses: actions/checkout@v5
      - run: echo "Your build goes here"
