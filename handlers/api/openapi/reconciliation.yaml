paths:
  /api/v1/tenant/bills/reconciliation:
    get:
      operationId: getReconciliation
      tags: [Billing]
      summary: How a month's bills differ from the estimates
      description: "Needs `focus:read`. Bills go by UTC days, so the estimates are accrued over the month in UTC."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {name: month, in: query, schema: {type: string, example: "2026-11"}, description: "By default, the last that has ended."}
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
                  data: {$ref: "#/components/schemas/Reconciliation"}
        default: {$ref: "#/components/responses/Failure"}
components:
  schemas:
    Reconciliation:
      type: object
      additionalProperties: false
      required: [month, from, to, providers, without_bill]
      properties:
        month: {type: string}
        from: {type: string, format: date-time}
        to: {type: string, format: date-time}
        providers: {type: array, items: {$ref: "#/components/schemas/ReconciledProvider"}, description: "Those with a bill, the largest difference first."}
        without_bill:
          type: array
          description: Those with an estimate and no bill.
          items:
            type: object
            additionalProperties: false
            required: [provider, product, estimated_usd, unpriced]
            properties:
              provider: {type: string}
              product: {type: string, enum: [sandboxes, ci]}
              estimated_usd: {type: number}
              unpriced: {type: integer}
    ReconciledProvider:
      type: object
      additionalProperties: false
      required: [provider, product, gross_usd, billed_usd, estimated_usd, difference_usd, unpriced, first_day, last_day, parts, offered_rate, offered_runner_prices]
      properties:
        provider: {type: string}
        product: {type: string, nullable: true, description: "`sandboxes`, `ci`, or `all` where one bill may cover both. Null if nothing tells."}
        gross_usd: {type: number, description: "Before discounts, included minutes and credits."}
        billed_usd: {type: number, nullable: true, description: "Null for GitHub's legacy report, which has no amounts."}
        estimated_usd: {type: number, description: "For the whole month, whichever days the bill lists."}
        difference_usd: {type: number, nullable: true, description: Billed less estimated.}
        unpriced: {type: integer, description: The runs or jobs that are missing from the estimate.}
        first_day: {type: string, format: date, nullable: true, description: "The first that the bill lists, or null for a month's total."}
        last_day: {type: string, format: date, nullable: true}
        parts:
          type: array
          description: "They add up to `difference_usd` exactly. Where that is null, minutes with no amount count at their price."
          items:
            type: object
            additionalProperties: false
            required: [cause, amount_usd]
            properties:
              cause:
                type: string
                enum: [discounts, credits, free_minutes, self_hosted, unseen_provider, unseen_repositories, unseen_resources, unseen_days, unbilled_repositories, unbilled_days, price, minutes, purged, unexplained]
              amount_usd: {type: number}
        offered_rate:
          type: object
          nullable: true
          description: The changes to the provider's sandbox rate that would close the gap on the days that both sides saw.
          additionalProperties: false
          required: [discount_percent, reprice_since]
          properties:
            discount_percent: {type: number}
            usd_per_vcpu_hour: {type: number}
            usd_per_gib_hour: {type: number}
            reprice_since: {type: string, format: date-time}
        offered_runner_prices:
          type: array
          description: The runners that GitHub billed at another price.
          items:
            type: object
            additionalProperties: false
            required: [label, sku, usd_per_minute]
            properties:
              label: {type: string}
              sku: {type: string}
              usd_per_minute: {type: number}
