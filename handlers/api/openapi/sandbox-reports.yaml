paths:
  /api/v1/tenant/sandboxes/autopilot/report:
    get:
      operationId: getSandboxReport
      tags: [Sandboxes]
      summary: What a period's sandboxes cost
      description: "Needs `focus:read`. `limit` is the most groups to list."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/From"}
        - {$ref: "#/components/parameters/To"}
        - {$ref: "#/components/parameters/Zone"}
        - {$ref: "#/components/parameters/Basis"}
        - {$ref: "#/components/parameters/Provider"}
        - {$ref: "#/components/parameters/SizeClass"}
        - {$ref: "#/components/parameters/State"}
        - {$ref: "#/components/parameters/Routed"}
        - {$ref: "#/components/parameters/Unpriced"}
        - {$ref: "#/components/parameters/Capped"}
        - {$ref: "#/components/parameters/DefaultSize"}
        - {$ref: "#/components/parameters/SandboxID"}
        - {$ref: "#/components/parameters/Search"}
        - {$ref: "#/components/parameters/TagKey"}
        - {$ref: "#/components/parameters/TagValue"}
        - {name: group_by, in: query, description: A tag key whose values split the total., schema: {type: string}}
        - {$ref: "#/components/parameters/Limit"}
        - {name: offset, in: query, description: How many groups to skip., schema: {type: integer, minimum: 0}}
        - {name: group_search, in: query, description: Lists only the groups whose value holds this text., schema: {type: string}}
        - {name: by_tag, in: query, description: "With false, `by_tag` is empty and the report is quicker.", schema: {type: boolean}}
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
                  data: {$ref: "#/components/schemas/SandboxReport"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/sandboxes/autopilot/history:
    get:
      operationId: getSandboxHistory
      tags: [Sandboxes]
      summary: "A period's runs, newest first"
      description: "Needs `focus:read`."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/From"}
        - {$ref: "#/components/parameters/To"}
        - {$ref: "#/components/parameters/Zone"}
        - {$ref: "#/components/parameters/Basis"}
        - {$ref: "#/components/parameters/Provider"}
        - {$ref: "#/components/parameters/SizeClass"}
        - {$ref: "#/components/parameters/State"}
        - {$ref: "#/components/parameters/Routed"}
        - {$ref: "#/components/parameters/Unpriced"}
        - {$ref: "#/components/parameters/Capped"}
        - {$ref: "#/components/parameters/DefaultSize"}
        - {$ref: "#/components/parameters/SandboxID"}
        - {$ref: "#/components/parameters/Search"}
        - {$ref: "#/components/parameters/TagKey"}
        - {$ref: "#/components/parameters/TagValue"}
        - {name: order, in: query, schema: {type: string, enum: [newest, oldest]}}
        - {$ref: "#/components/parameters/Limit"}
        - {$ref: "#/components/parameters/Cursor"}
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
                  data:
                    type: object
                    additionalProperties: false
                    required: [sandboxes, next_cursor]
                    properties:
                      sandboxes: {type: array, items: {$ref: "#/components/schemas/Sandbox"}}
                      next_cursor: {type: string, nullable: true}
                      purged_before: {type: string, format: date-time, description: "Only if the period begins in time that retention has purged. Most runs from before this are missing."}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/sandboxes/autopilot/export.csv:
    get:
      operationId: exportSandboxes
      tags: [Sandboxes]
      summary: "The whole history, or every group, as CSV"
      description: "Needs `focus:read`. UTF-8 with a byte order mark. Text that a spreadsheet would run gets a leading apostrophe."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/From"}
        - {$ref: "#/components/parameters/To"}
        - {$ref: "#/components/parameters/Zone"}
        - {$ref: "#/components/parameters/Basis"}
        - {$ref: "#/components/parameters/Provider"}
        - {$ref: "#/components/parameters/SizeClass"}
        - {$ref: "#/components/parameters/State"}
        - {$ref: "#/components/parameters/Routed"}
        - {$ref: "#/components/parameters/Unpriced"}
        - {$ref: "#/components/parameters/Capped"}
        - {$ref: "#/components/parameters/DefaultSize"}
        - {$ref: "#/components/parameters/SandboxID"}
        - {$ref: "#/components/parameters/Search"}
        - {$ref: "#/components/parameters/TagKey"}
        - {$ref: "#/components/parameters/TagValue"}
        - {name: group_by, in: query, description: A tag key whose values split the total., schema: {type: string}}
      responses:
        "200":
          description: The answer.
          content:
            text/csv: {schema: {type: string}}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/sandboxes/autopilot/simulate:
    post:
      operationId: simulatePolicies
      tags: [Sandboxes]
      summary: What each policy would have cost
      description: "Needs `focus:read`. Covers the runs that came with a size and that both sides can create and price, and stores nothing."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/Basis"}
        - {$ref: "#/components/parameters/Provider"}
        - {$ref: "#/components/parameters/SizeClass"}
        - {$ref: "#/components/parameters/State"}
        - {$ref: "#/components/parameters/Routed"}
        - {$ref: "#/components/parameters/Unpriced"}
        - {$ref: "#/components/parameters/Capped"}
        - {$ref: "#/components/parameters/DefaultSize"}
        - {$ref: "#/components/parameters/SandboxID"}
        - {$ref: "#/components/parameters/Search"}
        - {$ref: "#/components/parameters/TagKey"}
        - {$ref: "#/components/parameters/TagValue"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [providers]
              properties:
                providers: {type: array, items: {type: string}}
                from: {type: string}
                to: {type: string}
                tz: {type: string}
                basis: {type: string, enum: [started, accrued]}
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
                    required: [from, to, providers, unknown_providers, left_out, actual, baseline, policies]
                    properties:
                      from: {type: string, format: date-time}
                      to: {type: string, format: date-time}
                      providers: {type: array, items: {type: string}}
                      unknown_providers: {type: array, items: {type: string}, description: Those that have no prices at all.}
                      left_out:
                        type: object
                        additionalProperties: false
                        required: [unpriced, cannot_create]
                        properties:
                          unpriced: {type: integer, description: "Runs with no price as they ran, or on the first provider."}
                          cannot_create: {type: integer, description: Runs of a size that none of the providers can create.}
                      actual: {allOf: [{$ref: "#/components/schemas/Outcome"}], description: As recorded.}
                      baseline: {allOf: [{$ref: "#/components/schemas/Outcome"}], description: All on the first provider.}
                      policies: {type: array, items: {$ref: "#/components/schemas/Outcome"}}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/sandboxes/autopilot/unpriced:
    get:
      operationId: listUnpricedMachines
      tags: [Sandboxes]
      summary: "Every machine that has unpriced runs, and why"
      description: "Needs `focus:read`. It covers all time, and lists the 1,000 machines with the most runs."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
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
                    required: [machines]
                    properties:
                      machines:
                        type: array
                        items:
                          type: object
                          additionalProperties: false
                          required: [provider, machine, runs, first_started_at, last_started_at, reason, message]
                          properties:
                            provider: {type: string}
                            machine: {type: string, description: "Its name in a rate's `machine_prices`."}
                            size_class: {type: string, nullable: true}
                            vcpus: {type: number, nullable: true}
                            memory_mib: {type: integer, nullable: true}
                            gpu: {type: string, nullable: true}
                            gpu_count: {type: integer}
                            runs: {type: integer}
                            first_started_at: {type: string, format: date-time}
                            last_started_at: {type: string, format: date-time}
                            reason: {$ref: "#/components/schemas/UnpricedReason"}
                            message: {type: string}
        default: {$ref: "#/components/responses/Failure"}
components:
  parameters:
    Provider: {name: provider, in: query, schema: {type: string}}
    SizeClass: {name: size_class, in: query, schema: {type: string}}
    State: {name: state, in: query, schema: {type: string, enum: [running, paused, stopped, expired, voided]}, description: Voided runs appear only when asked for.}
    Routed: {name: routed, in: query, schema: {type: boolean}}
    Basis:
      name: basis
      in: query
      description: "`started`, the default, puts a run whole in the period in which it started. `accrued` spreads it over the time that it ran."
      schema: {type: string, enum: [started, accrued]}
    Unpriced: {name: unpriced, in: query, schema: {type: boolean}}
    Capped: {name: capped, in: query, schema: {type: boolean}}
    DefaultSize: {name: default_size, in: query, schema: {type: boolean}}
    Search: {name: search, in: query, description: Part of a sandbox's id., schema: {type: string}}
    SandboxID: {name: sandbox_id, in: query, schema: {type: string}}
    TagKey: {name: tag_key, in: query, description: Comes with tag_value., schema: {type: string}}
    TagValue: {name: tag_value, in: query, schema: {type: string}}
  schemas:
    SandboxUsage:
      type: object
      additionalProperties: false
      required: [sandboxes, runs, carried_in, unpriced, carried_in_unpriced, run_seconds, estimated_cost_usd]
      properties: &usage
        sandboxes: {type: integer, description: First runs that started in the period.}
        runs: {type: integer, description: Runs that started in the period.}
        carried_in: {type: integer, description: "Under `accrued`, runs that began earlier and ran into the period."}
        unpriced: {type: integer, description: Those of `runs` that have no price.}
        carried_in_unpriced: {type: integer, description: Those of `carried_in` that have no price.}
        run_seconds: {type: number, description: Not rounded to the billing step.}
        estimated_cost_usd: {type: number}
    SandboxReport:
      type: object
      additionalProperties: false
      required: [from, to, basis, totals, by_provider, by_tag, series]
      properties:
        from: {type: string, format: date-time}
        to: {type: string, format: date-time}
        basis: {type: string, enum: [started, accrued]}
        totals:
          type: object
          additionalProperties: false
          required: [sandboxes, runs, carried_in, unpriced, carried_in_unpriced, run_seconds, estimated_cost_usd, saved_usd, routed, running, expired]
          properties:
            <<: *usage
            saved_usd: {type: number}
            routed: {type: integer, description: Of the runs that started in the period.}
            expired: {type: integer, description: Of the runs that started in the period.}
            running: {type: integer, description: This count and those below include carried-in runs.}
            capped: {type: integer}
            default_size: {type: integer}
            cost_assumes_full_cpu: {type: integer, description: "Runs whose cost is a ceiling, since it assumes a CPU that was always busy."}
            saving_assumes_full_cpu: {type: integer, description: The same for the saving.}
        by_provider:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [provider, sandboxes, runs, carried_in, unpriced, carried_in_unpriced, run_seconds, estimated_cost_usd]
            properties:
              provider: {type: string}
              <<: *usage
        by_tag: {type: array, items: {$ref: "#/components/schemas/TagRow"}, description: The 50 most expensive. A run counts under each of its tags.}
        series: {type: array, items: {$ref: "#/components/schemas/Point"}}
        groups: {type: array, items: {$ref: "#/components/schemas/TagRow"}, description: "With other and untagged, these add up to the total."}
        next_offset: {type: integer, nullable: true, description: "The `offset` of the next page of groups, if there is one."}
        other: {$ref: "#/components/schemas/SandboxUsage"}
        untagged: {$ref: "#/components/schemas/SandboxUsage"}
        purged_before: {type: string, format: date-time, description: "Only if the period begins in time that retention has purged. `by_tag` is then empty, and the rest is whole."}
    TagRow:
      type: object
      additionalProperties: false
      required: [key, value, sandboxes, runs, carried_in, unpriced, carried_in_unpriced, run_seconds, estimated_cost_usd]
      properties:
        key: {type: string}
        value: {type: string}
        <<: *usage
    Point:
      type: object
      additionalProperties: false
      required: [start, by_provider]
      properties:
        start: {type: string, format: date-time}
        by_provider: {type: object, additionalProperties: {type: number}}
    UnpricedReason:
      type: string
      nullable: true
      description: "`cost_too_high` is a run that would cost more than $10 million."
      enum: [unknown_provider, unknown_gpu, no_gpu_type, no_size, unreadable_size, unknown_size, size_not_sold, cost_too_high, priced_since, null]
    Sandbox:
      type: object
      description: One run of a sandbox.
      additionalProperties: false
      required: [provider, sandbox_id, run, started_at, stopped_at, state, size_class, vcpus, memory_mib, default_size, run_seconds, capped,
        estimated_cost_usd, period_cost_usd, routed_from, baseline_cost_usd, tags]
      properties:
        provider: {type: string}
        sandbox_id: {type: string}
        run: {type: integer, description: 1 for the first.}
        started_at: {type: string, format: date-time}
        stopped_at: {type: string, format: date-time, nullable: true}
        expires_at: {type: string, format: date-time, nullable: true, description: Null once a stop has come in time.}
        state: {type: string, enum: [running, paused, stopped, expired, voided]}
        ended_by_admin: {type: boolean}
        size_class: {type: string, nullable: true}
        vcpus: {type: number, nullable: true}
        memory_mib: {type: integer, nullable: true}
        gpu: {type: string, nullable: true}
        gpu_count: {type: integer}
        default_size: {type: boolean}
        run_seconds: {type: number}
        active_cpu_ms: {type: integer, nullable: true}
        capped: {type: boolean}
        estimated_cost_usd: {type: number, nullable: true, description: The whole run's. Null if unpriced.}
        period_cost_usd: {type: number, nullable: true, description: Its part in the period.}
        uncapped_cost_usd: {type: number, nullable: true, description: What a capped run would cost without the cap.}
        unpriced_reason: {$ref: "#/components/schemas/UnpricedReason"}
        routed_from: {type: string, nullable: true}
        baseline_cost_usd: {type: number, nullable: true}
        tags: {type: object, additionalProperties: {type: string}}
    Outcome:
      type: object
      description: "Here `unpriced` counts the runs that were left out because this side has no price for them."
      additionalProperties: false
      required: [sandboxes, runs, carried_in, unpriced, carried_in_unpriced, run_seconds, estimated_cost_usd, assumes_full_cpu, sizes]
      properties:
        policy: {type: string, enum: [cheapest, balanced, fastest]}
        <<: *usage
        assumes_full_cpu: {type: boolean, description: Some of the cost is a ceiling.}
        sizes:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [size_class, vcpus, memory_mib, provider, start_time_ms, sandboxes, runs, carried_in, unpriced, carried_in_unpriced, run_seconds, estimated_cost_usd]
            properties:
              size_class: {type: string, nullable: true}
              vcpus: {type: number}
              memory_mib: {type: integer}
              gpu: {type: string, nullable: true}
              gpu_count: {type: integer}
              provider: {type: string}
              start_time_ms: {type: number, nullable: true}
              <<: *usage
