paths:
  /api/v1/tenant/statements:
    post:
      operationId: closeMonth
      tags: [Billing]
      summary: Close a month, and make its statements
      description: "Needs `settings:write`. A month that is closed already, or is out of order, gets 409."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ClosingInput"}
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
                  data: {$ref: "#/components/schemas/Statements"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: listStatements
      tags: [Billing]
      summary: A closed month's statements
      description: "Needs `focus:read`. Without `product` and `group_by`, it has those of every way in which the month was closed."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/StatementMonth"}
        - {$ref: "#/components/parameters/StatementProduct"}
        - {$ref: "#/components/parameters/StatementGroupBy"}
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
                  data: {$ref: "#/components/schemas/Statements"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/statements/preview:
    post:
      operationId: previewStatements
      tags: [Billing]
      summary: What closing a month would give now
      description: "Needs `focus:read`. It stores nothing, and its statements have no `number` or `lines`."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ClosingInput"}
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
                  data: {$ref: "#/components/schemas/Statements"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/statements/export.csv:
    get:
      operationId: exportStatements
      tags: [Billing]
      summary: A row for each of a month's statements
      description: "Needs `focus:read`."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/StatementMonth"}
        - {$ref: "#/components/parameters/StatementProduct"}
        - {$ref: "#/components/parameters/StatementGroupBy"}
      responses:
        "200":
          description: A UTF-8 file with a byte order mark.
          content:
            text/csv:
              schema: {type: string}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/statements/{number}:
    get:
      operationId: getStatement
      tags: [Billing]
      summary: One statement
      description: "Needs `focus:read`."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/StatementNumber"}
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
                  data: {$ref: "#/components/schemas/Statement"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/statements/{number}/export.csv:
    get:
      operationId: exportStatement
      tags: [Billing]
      summary: A statement's lines, which add up to its total
      description: "Needs `focus:read`."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/StatementNumber"}
      responses:
        "200":
          description: A UTF-8 file with a byte order mark.
          content:
            text/csv:
              schema: {type: string}
        default: {$ref: "#/components/responses/Failure"}
components:
  parameters:
    StatementMonth: {name: month, in: query, required: true, schema: {type: string, example: 2026-11}}
    StatementProduct: {name: product, in: query, description: "`sandboxes` or `ci`.", schema: {type: string}}
    StatementGroupBy: {name: group_by, in: query, description: A tag key., schema: {type: string}}
    StatementNumber: {name: number, in: path, required: true, schema: {type: integer}}
  schemas:
    ClosingInput:
      type: object
      additionalProperties: false
      required: [month]
      properties:
        month: {type: string, example: 2026-11}
        product: {type: string, description: "`sandboxes`, the default, or `ci`, whose groups are repositories."}
        group_by: {type: string, description: The tag key that names a customer. Needed for sandboxes.}
        markup_percent: {type: number, minimum: 0, maximum: 1000, default: 0}
        markups:
          type: object
          description: The percent of each value that has a markup of its own.
          additionalProperties: {type: number, minimum: 0, maximum: 1000}
    Statements:
      type: object
      additionalProperties: false
      required: [closings, statements]
      properties:
        closings: {type: array, items: {$ref: "#/components/schemas/Closing"}}
        statements: {type: array, items: {$ref: "#/components/schemas/Statement"}}
    Closing:
      type: object
      additionalProperties: false
      required: [month, product, group_by, from, to, usage_usd, adjustments_usd, markup_usd, total_usd, markup_percent, markups, doubts]
      properties:
        month: {type: string, example: 2026-11}
        product: {type: string, enum: [sandboxes, ci]}
        group_by: {type: string}
        from: {type: string, format: date-time}
        to: {type: string, format: date-time}
        usage_usd: {type: number, description: The month's accrued cost.}
        adjustments_usd: {type: number, description: What has changed in earlier closed months since they were last billed.}
        markup_usd: {type: number, description: On both. An adjustment has the markup of its own month.}
        total_usd: {type: number, description: "The sum of the statements' totals."}
        markup_percent: {type: number}
        markups: {type: object, additionalProperties: {type: number}}
        closed_at: {type: string, format: date-time}
        closed_by: {type: string}
        doubts:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [kind, cost_usd]
            properties:
              kind:
                type: string
                enum: [unpriced, capped, running, default_size, assumes_full_cpu, estimated, importing, repricing, untagged, case_variants, unused_markups]
              count: {type: integer, description: "Of runs or jobs, but of values for `case_variants` and `unused_markups`."}
              cost_usd: {type: number, nullable: true, description: Null where it is not known.}
              closed_months_since: {type: string, format: date-time, description: "Set if it is about the closed months, which began then."}
              names: {type: array, items: {type: string}, description: "What is being repriced, or up to 10 of the values."}
    Statement:
      type: object
      additionalProperties: false
      required: [value, month, product, group_by, usage_usd, adjustments_usd, markup_usd, total_usd, markup_percent, unpriced, adjustments]
      properties:
        number: {type: integer, description: Never used again in the organization.}
        value: {type: string, nullable: true, description: The tag's value or the repository. Null for the untagged.}
        month: {type: string, example: 2026-11}
        product: {type: string, enum: [sandboxes, ci]}
        group_by: {type: string}
        usage_usd: {type: number, description: The month's accrued cost.}
        adjustments_usd: {type: number, description: What has changed in earlier closed months since they were last billed.}
        markup_usd: {type: number, description: On both. An adjustment has the markup of its own month.}
        total_usd: {type: number, description: "Their sum in cents, with half a cent rounded away from zero."}
        markup_percent: {type: number}
        unpriced: {type: integer, description: The runs or jobs that are missing from the usage.}
        lines:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [provider, size, count, unpriced, run_seconds, usage_usd]
            properties:
              provider: {type: string}
              size: {type: string, description: "A sandbox's size, or a runner's label."}
              count: {type: integer}
              unpriced: {type: integer}
              run_seconds: {type: number}
              usage_usd: {type: number}
        adjustments:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [month, amount_usd, markup_percent, markup_usd]
            properties:
              month: {type: string}
              amount_usd: {type: number}
              markup_percent: {type: number}
              markup_usd: {type: number}
