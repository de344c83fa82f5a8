paths:
  /api/v1/tenant/spend:
    get:
      operationId: getSpend
      tags: [Budgets]
      summary: What sandboxes and CI cost together in a period
      description: "Needs `focus:read`. Every figure is the sandbox report's, on the `accrued` basis, plus the CI report's."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/From"}
        - {$ref: "#/components/parameters/To"}
        - {$ref: "#/components/parameters/Zone"}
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
                  data: {$ref: "#/components/schemas/Spend"}
        default: {$ref: "#/components/responses/Failure"}
components:
  schemas:
    CostByProduct:
      type: object
      description: In dollars.
      additionalProperties: false
      required: [sandboxes, ci]
      properties:
        sandboxes: {type: number}
        ci: {type: number}
    Spend:
      type: object
      additionalProperties: false
      required: [from, to, total_usd, saved_usd, by_product, by_provider, series, unpriced, estimated]
      properties:
        from: {type: string, format: date-time}
        to: {type: string, format: date-time}
        total_usd: {type: number}
        saved_usd: {type: number, description: May be negative.}
        by_product: {$ref: "#/components/schemas/CostByProduct"}
        by_provider:
          type: array
          description: The most expensive first. A provider of both products has one row.
          items:
            type: object
            additionalProperties: false
            required: [provider, estimated_cost_usd, saved_usd, unpriced, by_product]
            properties:
              provider: {type: string}
              estimated_cost_usd: {type: number}
              saved_usd: {type: number}
              unpriced: {type: integer}
              by_product: {$ref: "#/components/schemas/CostByProduct"}
        series:
          type: array
          description: By the hour for up to 2 days, by the day for up to 92, and otherwise by the month.
          items:
            type: object
            additionalProperties: false
            required: [start, by_provider, by_product]
            properties:
              start: {type: string, format: date-time}
              by_provider: {type: object, additionalProperties: {type: number}}
              by_product: {$ref: "#/components/schemas/CostByProduct"}
        unpriced:
          type: object
          description: The runs and jobs that have no price, and so are missing from every cost.
          additionalProperties: false
          required: [sandboxes, ci]
          properties:
            sandboxes: {type: integer}
            ci: {type: integer}
        estimated:
          type: object
          description: The runs and jobs whose figures rest on an assumption. One run can be in several counts.
          additionalProperties: false
          required: [ci_jobs, capped, default_size, cost_assumes_full_cpu, saving_assumes_full_cpu]
          properties:
            ci_jobs: {type: integer, description: Jobs whose end has not been reported.}
            capped: {type: integer, description: Runs whose cost stops 24 hours after their last sign of life.}
            default_size: {type: integer, description: Runs that are priced at their provider's default size.}
            cost_assumes_full_cpu: {type: integer}
            saving_assumes_full_cpu: {type: integer}
