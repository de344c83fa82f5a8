paths:
  /api/v1/tenant/sandboxes/autopilot/report:
    get:
      operationId: getSandboxReport
      tags: [Sandboxes]
      summary: What a period's sandboxes cost
      description: "Needs `focus:read`. A sandbox belongs to the period in which it started. `limit` is the most groups to list."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/From"}
        - {$ref: "#/components/parameters/To"}
        - {$ref: "#/components/parameters/Zone"}
        - {$ref: "#/components/parameters/Provider"}
        - {$ref: "#/components/parameters/SizeClass"}
        - {$ref: "#/components/parameters/State"}
        - {$ref: "#/components/parameters/Routed"}
        - {$ref: "#/components/parameters/SandboxID"}
        - {$ref: "#/components/parameters/TagKey"}
        - {$ref: "#/components/parameters/TagValue"}
        - {name: group_by, in: query, description: A tag key whose values split the total., schema: {type: string}}
        - {$ref: "#/components/parameters/Limit"}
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
      summary: "A period's sandboxes, newest first"
      description: "Needs `focus:read`."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/From"}
        - {$ref: "#/components/parameters/To"}
        - {$ref: "#/components/parameters/Zone"}
        - {$ref: "#/components/parameters/Provider"}
        - {$ref: "#/components/parameters/SizeClass"}
        - {$ref: "#/components/parameters/State"}
        - {$ref: "#/components/parameters/Routed"}
        - {$ref: "#/components/parameters/SandboxID"}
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
        - {$ref: "#/components/parameters/Provider"}
        - {$ref: "#/components/parameters/SizeClass"}
        - {$ref: "#/components/parameters/State"}
        - {$ref: "#/components/parameters/Routed"}
        - {$ref: "#/components/parameters/SandboxID"}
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
      description: "Needs `focus:read`. Covers the sandboxes that came with a size, and stores nothing."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/Provider"}
        - {$ref: "#/components/parameters/SizeClass"}
        - {$ref: "#/components/parameters/State"}
        - {$ref: "#/components/parameters/Routed"}
        - {$ref: "#/components/parameters/SandboxID"}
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
                    required: [from, to, providers, actual, baseline, policies]
                    properties:
                      from: {type: string, format: date-time}
                      to: {type: string, format: date-time}
                      providers: {type: array, items: {type: string}}
                      actual: {allOf: [{$ref: "#/components/schemas/Outcome"}], description: As recorded.}
                      baseline: {allOf: [{$ref: "#/components/schemas/Outcome"}], description: All on the first provider.}
                      policies: {type: array, items: {$ref: "#/components/schemas/Outcome"}}
        default: {$ref: "#/components/responses/Failure"}
components:
  parameters:
    Provider: {name: provider, in: query, schema: {type: string}}
    SizeClass: {name: size_class, in: query, schema: {type: string}}
    State: {name: state, in: query, schema: {type: string, enum: [running, stopped, expired]}}
    Routed: {name: routed, in: query, schema: {type: boolean}}
    SandboxID: {name: sandbox_id, in: query, schema: {type: string}}
    TagKey: {name: tag_key, in: query, description: Comes with tag_value., schema: {type: string}}
    TagValue: {name: tag_value, in: query, schema: {type: string}}
  schemas:
    SandboxReport:
      type: object
      additionalProperties: false
      required: [from, to, totals, by_provider, by_tag, series]
      properties:
        from: {type: string, format: date-time}
        to: {type: string, format: date-time}
        totals:
          type: object
          additionalProperties: false
          required: [sandboxes, estimated_cost_usd, saved_usd, routed, running, unpriced, expired]
          properties:
            sandboxes: {type: integer}
            estimated_cost_usd: {type: number}
            saved_usd: {type: number}
            routed: {type: integer}
            running: {type: integer}
            unpriced: {type: integer}
            expired: {type: integer}
        by_provider:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [provider, sandboxes, run_seconds, estimated_cost_usd]
            properties:
              provider: {type: string}
              sandboxes: {type: integer}
              run_seconds: {type: number, description: "Capped at 24 hours a sandbox, and not rounded."}
              estimated_cost_usd: {type: number}
        by_tag: {type: array, items: {$ref: "#/components/schemas/TagRow"}, description: The 50 most expensive. A sandbox counts under each of its tags.}
        series: {type: array, items: {$ref: "#/components/schemas/Point"}}
        groups: {type: array, items: {$ref: "#/components/schemas/TagRow"}, description: "With other and untagged, these add up to the total."}
        other: {$ref: "#/components/schemas/Figures"}
        untagged: {$ref: "#/components/schemas/Figures"}
    Figures:
      type: object
      additionalProperties: false
      required: [sandboxes, run_seconds, estimated_cost_usd]
      properties:
        sandboxes: {type: integer}
        run_seconds: {type: number, description: "Capped at 24 hours a sandbox, and not rounded."}
        estimated_cost_usd: {type: number}
    TagRow:
      type: object
      additionalProperties: false
      required: [key, value, sandboxes, run_seconds, estimated_cost_usd]
      properties:
        key: {type: string}
        value: {type: string}
        sandboxes: {type: integer}
        run_seconds: {type: number, description: "Capped at 24 hours a sandbox, and not rounded."}
        estimated_cost_usd: {type: number}
    Point:
      type: object
      additionalProperties: false
      required: [start, by_provider]
      properties:
        start: {type: string, format: date-time}
        by_provider: {type: object, additionalProperties: {type: number}}
    Sandbox:
      type: object
      additionalProperties: false
      required: [provider, sandbox_id, started_at, stopped_at, state, size_class, vcpus, memory_mib, default_size, run_seconds, capped, estimated_cost_usd, routed_from, baseline_cost_usd, tags]
      properties:
        provider: {type: string}
        sandbox_id: {type: string}
        started_at: {type: string, format: date-time}
        stopped_at: {type: string, format: date-time, nullable: true}
        state: {type: string, enum: [running, stopped, expired]}
        size_class: {type: string, nullable: true}
        vcpus: {type: number, nullable: true}
        memory_mib: {type: integer, nullable: true}
        default_size: {type: boolean}
        run_seconds: {type: number}
        capped: {type: boolean}
        estimated_cost_usd: {type: number, nullable: true, description: Null if unpriced.}
        routed_from: {type: string, nullable: true}
        baseline_cost_usd: {type: number, nullable: true}
        tags: {type: object, additionalProperties: {type: string}}
    Outcome:
      type: object
      additionalProperties: false
      required: [sandboxes, run_seconds, estimated_cost_usd, unpriced, sizes]
      properties:
        policy: {type: string, enum: [cheapest, balanced, fastest]}
        sandboxes: {type: integer}
        run_seconds: {type: number, description: "Capped at 24 hours a sandbox, and not rounded."}
        estimated_cost_usd: {type: number}
        unpriced: {type: integer}
        sizes:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [size_class, vcpus, memory_mib, provider, start_time_ms, sandboxes, run_seconds, estimated_cost_usd]
            properties:
              size_class: {type: string, nullable: true}
              vcpus: {type: number}
              memory_mib: {type: integer}
              provider: {type: string}
              start_time_ms: {type: number, nullable: true}
              sandboxes: {type: integer}
              run_seconds: {type: number, description: "Capped at 24 hours a sandbox, and not rounded."}
              estimated_cost_usd: {type: number}
