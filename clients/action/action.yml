name: AutoPilot for CI
description: Asks AutoPilot which runner each job should use, and falls back to the job's own label.

inputs:
  api-url:
    description: The address of your AutoPilot server.
    required: true
  api-key:
    description: >-
      An API key with the ci:route scope. Leave it out if the job has the permission id-token: write.
      With neither, every job keeps its default.
  default:
    description: What the job runs on today, as a label, a list of labels or a runner group. Give this, jobs, or both.
  jobs:
    description: >-
      Every routed job and what it runs on today, as "key: label" lines or a JSON object.
      In place of a label, a job may have a list, a runner group, or an object with a default and its own needs.
  names:
    description: 'The name that GitHub shows for each job, as "key: display name" lines or a JSON object. * matches anything.'
  policy:
    description: cheapest, balanced or fastest. Overrides the policy set in AutoPilot.
  providers:
    description: The only providers that may be used. Separate them with commas or lines, or give a JSON list.
  max-cores:
    description: The most vCPUs that a chosen runner may have.
  allowed-os:
    description: The only operating systems that may be used, as a list of linux, macos and windows.
  allowed-arch:
    description: The only architectures that may be used, as a list of x64 and arm64.
  allow-gpu:
    description: Set to false to keep jobs off runners with a GPU.
  os:
    description: The operating system that the jobs need, if not that of their default.
  arch:
    description: The architecture that the jobs need, if not that of their default.
  cpu:
    description: The fewest vCPUs that the jobs need.
  ram:
    description: The least memory that the jobs need, in GB.
  gpu:
    description: Set to true if the jobs need a GPU.
  docker:
    description: Set to true if the jobs need Docker.
  release:
    description: Set to true to always take the best runner, instead of spreading jobs over near equals.
  secrets:
    description: Set to false if the jobs use no secrets, which admits providers that are closed to secrets.
  fail-on-error:
    description: Set to true to fail this step when routing fails, instead of warning.
    default: 'false'

outputs:
  runner:
    description: The label to use in place of the default input. A list or a group comes back as JSON.
  runners:
    description: A JSON object from each key in the jobs input to its label, list or group, for fromJSON.
  decision-id:
    description: The decision's id in AutoPilot, or empty if there was none.

runs:
  using: node24
  main: index.js
