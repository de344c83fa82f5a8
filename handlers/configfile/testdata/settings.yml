# AutoPilot settings. Check a change with `autopilot config diff`, and make it with `autopilot config apply`.
version: 1
sandboxes:
  settings:
    enabled: true
    policy: balanced
    own_measurements: false
  rates:
    - provider: in-house
      discount_percent: 0
      display_name: Zürich rack
      as_of: "2026-09-01"
      note: "Contract 7: renewed each year"
      plans:
        - name: small
          vcpus: 2
          memory_mib: 4096
          usd_per_hour: 0.0625
      billing_increment_ms: 1000
      default_size:
        vcpus: 2
        memory_mib: 4096
    - provider: modal
      discount_percent: 12.5
      gpus:
        H100: 3.1
      machine_prices:
        big box: 0.000000001
ci:
  runners:
    - label: "gpu-*"
      provider: rack
      os: linux
      arch: x86_64
      vcpus: 16
      memory_gib: 64
      gpu: true
      usd_per_minute: 0.0125
  providers:
    - provider: blacksmith
      max_concurrent: 0
      monthly_spend_cap: 1500.25
      allow_secrets: false
      connected: true
    - provider: rack
      max_per_hour: 40
      allow_secrets: true
      connected: true
  organization:
    policy: cheapest
    allowed_providers: [github, blacksmith, rack]
    labels:
      "gpu-*": blocked
  levels:
    - repository: acme/api
      rollout_percent: 0
      paused_until: "2999-01-02T03:04:00Z"
      allowed_os: []
      max_cores: 8
    - repository: acme/api
      workflow_path: .github/workflows/ci.yml
      rescue: true
      labels:
        ubuntu-latest: allowed
      pins:
        - deploy
        - "no"
      assignments:
        lint: ""
        "test: unit": test
budgets:
  - name: "1e3"
    product: ci
    repository: acme/api
    period: week
    limit_usd: 123456789.01
    action: alert
  - name: Kunde Müller 東京
    product: sandboxes
    tag_key: customer
    tag_value: "007"
    period: month
    limit_usd: 250.1
    max_running: 5
    action: block
