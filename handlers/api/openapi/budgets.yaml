paths:
  /api/v1/tenant/budgets:
    get:
      operationId: listBudgets
      tags: [Budgets]
      summary: Every budget, and how it stands in the present period
      description: "Needs `focus:read`."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {name: name, in: query, description: "Only this one; 404 if there is none.", schema: {type: string}}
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
                    required: [budgets]
                    properties:
                      budgets: {type: array, items: {$ref: "#/components/schemas/BudgetStatus"}}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: putBudget
      tags: [Budgets]
      summary: Add a budget, or replace the one with its name
      description: Needs `settings:write`. It is in force on every server when the answer comes.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - {$ref: "#/components/schemas/BudgetInput"}
                - {required: [name]}
      responses:
        "200":
          description: The budget as it was saved.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data: {$ref: "#/components/schemas/Budget"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteBudget
      tags: [Budgets]
      summary: Remove a budget
      description: Needs `settings:write`. Answers 404 if there is none of that name.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {name: name, in: query, required: true, schema: {type: string}}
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
                    required: [deleted]
                    properties:
                      deleted: {type: boolean}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/budgets/preview:
    post:
      operationId: previewBudget
      tags: [Budgets]
      summary: What a budget would have done since the start of last month
      description: "Needs `focus:read`, and saves nothing. It needs no name and no limit. `max_running` is not replayed."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/BudgetInput"}
      responses:
        "200":
          description: An allowance is one period, and one tag value if each has its own.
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
                    required: [from, to, spent_usd, unpriced, used, warned, exceeded, over_usd, highest]
                    properties:
                      from: {type: string, format: date-time}
                      to: {type: string, format: date-time}
                      spent_usd: {type: number}
                      unpriced: {type: integer}
                      used: {type: integer, description: Allowances in which anything was spent.}
                      warned: {type: integer, description: Those that reached 80% of the limit.}
                      exceeded: {type: integer, description: Those that reached the limit.}
                      over_usd: {type: number, description: What was spent beyond the limit.}
                      highest:
                        type: array
                        description: The five most expensive allowances.
                        items:
                          type: object
                          additionalProperties: false
                          required: [period_start, tag_value, spent_usd]
                          properties:
                            period_start: {type: string, format: date-time}
                            tag_value: {type: string, nullable: true}
                            spent_usd: {type: number}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/sandboxes/stops:
    get:
      operationId: listSandboxesToStop
      tags: [Budgets]
      summary: The running sandboxes under an exceeded budget whose action is stop
      description: "Needs `sandbox:route`. AutoPilot stops nothing itself: each client destroys those that are its own."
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
                  data:
                    type: object
                    additionalProperties: false
                    required: [sandboxes]
                    properties:
                      sandboxes:
                        type: array
                        items:
                          type: object
                          additionalProperties: false
                          required: [provider, sandbox_id, budget_name]
                          properties:
                            provider: {type: string}
                            sandbox_id: {type: string}
                            budget_name: {type: string}
        default: {$ref: "#/components/responses/Failure"}
components:
  schemas:
    BudgetInput:
      type: object
      additionalProperties: false
      required: [period]
      properties:
        name: {type: string, description: "Its identity, in any letter case. At most 100 bytes."}
        product: {type: string, nullable: true, description: "sandboxes (the default), ci or all."}
        provider: {type: string, nullable: true}
        repository: {type: string, nullable: true, description: Only for CI.}
        tag_key: {type: string, nullable: true, description: "Only for sandboxes. With no tag_value, each value gets the whole allowance."}
        tag_value: {nullable: true, description: "A string, a number or a boolean, as in metadata."}
        period: {type: string, description: "day, week (from Monday) or month, in the organization's zone."}
        limit_usd: {type: number, nullable: true, description: "More than 0, and at most a billion. Give this, max_running or both."}
        max_running: {type: integer, nullable: true, description: 1 or more.}
        action: {type: string, nullable: true, description: "alert (the default), block or stop."}
    Budget:
      type: object
      required: [name, product, period, action]
      properties:
        name: {type: string}
        product: {type: string, enum: [sandboxes, ci, all]}
        provider: {type: string}
        repository: {type: string}
        tag_key: {type: string}
        tag_value: {type: string}
        period: {type: string, enum: [day, week, month]}
        limit_usd: {type: number}
        max_running: {type: integer}
        action: {type: string, enum: [alert, block, stop]}
    BudgetUsage:
      type: object
      required: [spent_usd, forecast_usd, running, unpriced, exceeded]
      properties:
        spent_usd: {type: number, description: "Accrued in the period, up to now."}
        forecast_usd: {type: number, description: "By the end of the period, at the recent pace."}
        running: {type: integer}
        unpriced: {type: integer, description: Runs and jobs whose cost is missing from spent_usd.}
        exceeded: {type: boolean, description: Whether spent_usd has reached limit_usd.}
    BudgetStatus:
      description: "Where each tag value has its own allowance, the figures sum the values, and `exceeded` means that any one is."
      allOf:
        - {$ref: "#/components/schemas/Budget"}
        - {$ref: "#/components/schemas/BudgetUsage"}
        - type: object
          required: [period_start, period_end, refused, values, value_count, exceeded_values]
          properties:
            period_start: {type: string, format: date-time}
            period_end: {type: string, format: date-time}
            refused: {type: integer, description: Creates that it has refused in the period.}
            value_count: {type: integer}
            exceeded_values: {type: integer}
            values:
              type: array
              description: "The ten most expensive tag values, where each has its own allowance."
              items:
                allOf:
                  - {$ref: "#/components/schemas/BudgetUsage"}
                  - type: object
                    required: [tag_value]
                    properties:
                      tag_value: {type: string}
