paths:
  /api/v1/tenant/sandboxes/route:
    post:
      operationId: routeSandbox
      tags: [Sandboxes]
      summary: Order the providers for a new sandbox
      description: "Needs `sandbox:route`. Unknown fields are ignored."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [providers]
              properties:
                providers: {type: array, items: {type: string}, description: "1 to 100 that can create the size. The first is the baseline."}
                size_class: {type: string, nullable: true, description: "xs, sm, md, lg, xl or 2xl. It wins over a shape."}
                vcpus: {type: number, nullable: true, description: At most 1024.}
                memory_mib: {type: integer, nullable: true, description: At most 16777216.}
                gpu: {$ref: "#/components/schemas/GPU"}
                gpu_count: {type: integer, nullable: true, description: At most 64.}
                metadata: {type: object, nullable: true, description: "The tags that the sandbox will have, which budgets go by."}
      responses:
        "200":
          description: Done.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data: {$ref: "#/components/schemas/SandboxDecision"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/sandboxes/events:
    post:
      operationId: recordSandboxEvents
      tags: [Sandboxes]
      summary: "Report the lives of sandboxes, and failed creates"
      description: "Needs `sandbox:route`. Answers once the batch is on disk. Order does not matter and repeats are safe."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [events]
              properties:
                events: {type: array, items: {$ref: "#/components/schemas/SandboxEvent"}, description: "At most 1,000."}
      responses:
        "200":
          description: Done.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data:
                    type: object
                    additionalProperties: false
                    required: [accepted, duplicates, rejected, warnings]
                    properties:
                      accepted: {type: integer}
                      duplicates: {type: integer}
                      rejected:
                        type: array
                        items:
                          type: object
                          additionalProperties: false
                          required: [index, message]
                          properties:
                            index: {type: integer}
                            message: {type: string}
                      warnings:
                        type: array
                        description: Fields that were left out of events that were recorded.
                        items:
                          type: object
                          additionalProperties: false
                          required: [index, message]
                          properties:
                            index: {type: integer}
                            field: {type: string}
                            message: {type: string}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/sandboxes/autopilot/settings:
    get:
      operationId: getSandboxSettings
      tags: [Sandboxes]
      summary: The routing settings
      description: "Needs `focus:read`."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      responses:
        "200":
          description: The answer.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data: {$ref: "#/components/schemas/SandboxSettings"}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: changeSandboxSettings
      tags: [Sandboxes]
      summary: Change the routing settings
      description: Needs `settings:write`. A field left out stays as it is.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                enabled: {type: boolean}
                policy: {type: string, enum: [cheapest, balanced, fastest]}
                own_measurements: {type: boolean}
      responses:
        "200":
          description: Done.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data: {$ref: "#/components/schemas/SandboxSettings"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/sandboxes/autopilot/rates:
    get:
      operationId: getRates
      tags: [Sandboxes]
      summary: The organization's own rates
      description: "Needs `focus:read`."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      responses:
        "200":
          description: The answer.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data: {$ref: "#/components/schemas/Rates"}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: setRate
      tags: [Sandboxes]
      summary: Add or replace a provider's rate
      description: "Needs `settings:write`. Give a discount, an entry in the shape of the price book, or both."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Rate"}]
              anyOf: [{required: [provider]}, {required: [name]}]
      responses:
        "200":
          description: Done.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data: {$ref: "#/components/schemas/Rates"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: removeRate
      tags: [Sandboxes]
      summary: Go back to a provider's list price
      description: Needs `settings:write`. The parameters may be sent as a JSON body instead.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {name: provider, in: query, schema: {type: string}}
        - {name: reprice_since, in: query, description: Also reprice the sandboxes started since this date or time., schema: {type: string}}
        - {name: reprice_only, in: query, schema: {$ref: "#/components/schemas/RepriceOnly"}}
      responses:
        "200":
          description: The answer.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data: {$ref: "#/components/schemas/Rates"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/sandboxes/autopilot/reprice:
    post:
      operationId: repriceRuns
      tags: [Sandboxes]
      summary: Apply today's prices to earlier runs
      description: "Needs `settings:write`. It changes no rate. Give `reprice_since`, `reprice_only` or both."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [provider]
              properties:
                provider: {type: string}
                reprice_since: {type: string}
                reprice_only: {$ref: "#/components/schemas/RepriceOnly"}
      responses:
        "200":
          description: Done.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data: {$ref: "#/components/schemas/Rates"}
        default: {$ref: "#/components/responses/Failure"}
components:
  schemas:
    SandboxDecision:
      type: object
      additionalProperties: false
      required: [decision_id, provider, order, reason, policy, expected_run_seconds, candidates]
      properties:
        decision_id: {type: string, format: uuid, description: Send it with the start of every sandbox that follows this answer.}
        provider: {type: string}
        order: {type: array, items: {type: string}}
        reason: {type: string, enum: [cheapest, balanced, fastest, disabled, no_size, baseline_unpriced, budget_exceeded], description: "With budget_exceeded, do not create the sandbox."}
        policy: {type: string, enum: [cheapest, balanced, fastest]}
        expected_run_seconds: {type: number}
        candidates: {type: array, items: {$ref: "#/components/schemas/SandboxCandidate"}}
        enforced_budget: {type: boolean, description: "Present while the organization has a blocking budget. Ask before every create, and do not reuse the answer."}
        budget_name: {type: string, description: The budget that refused the create.}
        reservation_id: {type: string, description: "Send it with the sandbox's started event, or with failed."}
        metadata_warning: {type: string, description: "What could not be read of metadata, and so was hidden from the budgets."}
    SandboxCandidate:
      type: object
      additionalProperties: false
      required: [provider, usd_per_hour, expected_cost_usd, start_time_ms, start_time_source, success_rate, success_rate_source, note]
      properties:
        provider: {type: string}
        usd_per_hour: {type: number, nullable: true}
        expected_cost_usd: {type: number, nullable: true}
        start_time_ms: {type: number, nullable: true}
        start_time_source: {type: string, enum: [benchmark, own, null], nullable: true}
        success_rate: {type: number, nullable: true}
        success_rate_source: {type: string, enum: [benchmark, own, null], nullable: true}
        assumes_full_cpu: {type: boolean, description: "Present where the price is a ceiling, since it assumes a CPU that is always busy."}
        note: {type: string, description: Why it stands where it does.}
        budget_name: {type: string, description: "A budget that has no room for the sandbox on this provider. Do not fall back to it."}
    EventTime:
      description: "A time with its UTC offset, such as RFC 3339's, or a Unix time in seconds, milliseconds, microseconds or nanoseconds."
      oneOf: [{type: string}, {type: number}]
    GPU:
      description: 'A type such as "H100", with a count if need be, as in "H100:2". A number is a count of no stated type, and 0 is none.'
      nullable: true
      oneOf: [{type: string}, {type: integer}]
    SandboxEvent:
      type: object
      required: [type, provider, at]
      properties:
        type: {type: string, enum: [started, resumed, extended, paused, stopped, failed]}
        provider: {type: string}
        at: {$ref: "#/components/schemas/EventTime"}
        sandbox_id: {type: string, description: Required unless the type is failed. At most 256 bytes.}
        decision_id: {type: string}
        reservation_id: {type: string, nullable: true, description: "On started, resumed or failed: from the routing answer."}
        size_class: {type: string}
        vcpus: {type: number, description: "At most 1024. A start with more is kept, and is unpriced."}
        memory_mib: {type: integer, description: "At most 16777216. A start with more is kept, and is unpriced."}
        metadata: {type: object, nullable: true, description: Up to 20 tags. Numbers and booleans become their text.}
        create_requested_at: {$ref: "#/components/schemas/EventTime"}
        expires_at: {allOf: [{$ref: "#/components/schemas/EventTime"}], description: When the provider ends the run at the latest.}
        gpu: {$ref: "#/components/schemas/GPU"}
        gpu_count: {type: integer, description: "At most 64. A start with more is kept, and is unpriced."}
        active_cpu_ms: {type: number, description: "On a stop or a pause: the run's CPU time, summed over all vCPUs. At most 10^12."}
        failure_class:
          type: string
          enum: [quota, capacity, auth, timeout, other, aborted]
          description: On failed. Use aborted if the app itself abandoned the create. That gives the reservation back, and counts as no failure.
        detail: {type: string}
    SandboxSettings:
      type: object
      additionalProperties: false
      required: [enabled, policy, own_measurements]
      properties:
        enabled: {type: boolean}
        policy: {type: string, enum: [cheapest, balanced, fastest]}
        own_measurements: {type: boolean}
    Rates:
      type: object
      additionalProperties: false
      required: [rates, repricing]
      properties:
        rates: {type: array, items: {allOf: [{$ref: "#/components/schemas/Rate"}], required: [provider]}}
        repricing:
          type: array
          description: Repricings that have not finished.
          items:
            type: object
            additionalProperties: false
            required: [provider, since, progress]
            properties:
              provider: {type: string}
              since: {type: string, format: date-time}
              progress: {type: number, description: From 0 to 1.}
    RepriceOnly: {type: string, enum: [unpriced, own_rate], description: "Reprice only the runs with no price, or also those priced under an own rate. Without `reprice_since` it covers all time."}
    Rate:
      type: object
      additionalProperties: false
      properties:
        provider: {type: string, description: "A request may give `name` instead, as an entry of a price book does."}
        discount_percent: {type: number, description: From 0 to 100.}
        reprice_since: {type: string, description: In a request only. Also apply the rate to sandboxes started since this date or time.}
        reprice_only: {$ref: "#/components/schemas/RepriceOnly"}
        cpu_busy_percent: {type: number, description: "How busy the CPU usually is, where it is billed only while busy."}
        gpus: {type: object, additionalProperties: {type: number}, description: "Dollars per GPU-hour by type, from 0 to 1000. They add to the listed types."}
        gpu_includes_machine: {type: boolean}
        gpu_source: {type: string}
        machine_prices: {type: object, additionalProperties: {type: number}, description: "Dollars an hour, from 0 to 10000, for machines that would be unpriced, by the name that `/unpriced` gives."}
        active_cpu: {type: boolean, description: CPU is billed only while it is busy.}
        largest_size:
          type: object
          additionalProperties: false
          properties:
            vcpus: {type: number}
            memory_mib: {type: integer}
        name: {type: string}
        display_name: {type: string}
        usd_per_vcpu_hour: {type: number, description: From 0 to 1000.}
        usd_per_gib_hour: {type: number, description: From 0 to 1000.}
        min_mib_per_vcpu: {type: number}
        max_vcpus: {type: number}
        plans:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [vcpus, memory_mib, usd_per_hour]
            properties:
              name: {type: string}
              vcpus: {type: number}
              memory_mib: {type: integer}
              usd_per_hour: {type: number, description: From 0 to 10000.}
        billing_increment_ms: {type: integer}
        minimum_billed_ms: {type: integer}
        default_size:
          type: object
          additionalProperties: false
          required: [vcpus, memory_mib]
          properties:
            vcpus: {type: number}
            memory_mib: {type: integer}
        start_time_ms: {type: number}
        success_rate: {type: number}
        benchmark_as_of: {type: string}
        as_of: {type: string}
        source: {type: string}
        note: {type: string}
