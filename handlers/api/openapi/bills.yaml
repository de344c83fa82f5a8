paths:
  /api/v1/tenant/bills:
    get:
      operationId: listBills
      tags: [Billing]
      summary: The imported bills that are in effect, newest first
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
                  data:
                    type: object
                    additionalProperties: false
                    required: [bills]
                    properties:
                      bills: {type: array, items: {$ref: "#/components/schemas/ImportedBill"}}
        default: {$ref: "#/components/responses/Failure"}
    post:
      operationId: importBill
      tags: [Billing]
      summary: Import a provider's bill
      description: Needs `settings:write`. It is all or nothing, and replaces what was imported for the same provider and days.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {name: name, in: query, description: "What to call it in the list, such as the file's name.", schema: {type: string}}
      requestBody:
        required: true
        description: |
          GitHub's usage report, Modal's billing report as CSV or JSON, or a CSV file with `provider`, `date` or `month`, and
          `amount_usd`. Its columns tell which, whatever the Content-Type. At most 256 MiB.
        content:
          "*/*": {}
      responses:
        "200":
          description: Imported.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data: {$ref: "#/components/schemas/ImportedBill"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/bills/{id}:
    delete:
      operationId: deleteBill
      tags: [Billing]
      summary: Remove an imported bill
      description: Needs `settings:write`. What the bill replaced does not come back.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {name: id, in: path, required: true, schema: {type: string}}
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
components:
  schemas:
    ImportedBill:
      type: object
      description: Its days and figures are those that no later import has replaced.
      additionalProperties: false
      required: [id, name, kind, imported_at, providers, month, first_day, last_day, rows, gross_usd, billed_usd, partly_replaced]
      properties:
        id: {type: string}
        name: {type: string}
        kind: {type: string, enum: [github, modal, totals]}
        imported_at: {type: string, format: date-time}
        providers: {type: array, items: {type: string}}
        month: {type: string, description: "The month with most of its days, such as 2026-11."}
        first_day: {type: string, format: date}
        last_day: {type: string, format: date}
        rows: {type: integer, description: The rows of the file that count.}
        gross_usd: {type: number, description: Before discounts and included minutes.}
        billed_usd: {type: number, nullable: true, description: "Null for GitHub's oldest report, which does not say."}
        partly_replaced: {type: boolean}
        replaced:
          type: object
          description: Only in the answer to an import that took the place of something.
          additionalProperties: false
          required: [rows, billed_usd, month_total]
          properties:
            rows: {type: integer}
            billed_usd: {type: number}
            month_total: {type: boolean, description: Rows for single days took the place of a whole month's total.}
