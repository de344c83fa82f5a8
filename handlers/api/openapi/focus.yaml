paths:
  /api/v1/tenant/focus.csv:
    get:
      operationId: exportFocus
      tags: [Budgets]
      summary: "Sandbox and CI cost by day, as CSV with FOCUS columns"
      description: >-
        Needs `focus:read`. There is a row for each day, provider and size or runner, and the rows add up to `GET /spend`.
        The file has the columns of FOCUS 1.4 but does not conform to it, since every cost is an estimate and not an invoiced amount.
        UTF-8 with a byte order mark. Text that a spreadsheet would run gets a leading apostrophe.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/From"}
        - {$ref: "#/components/parameters/To"}
        - {$ref: "#/components/parameters/Zone"}
        - {name: group_by, in: query, description: A tag key whose values split the sandboxes' rows., schema: {type: string}}
      responses:
        "200":
          description: The answer.
          headers:
            X-Unpriced-Count:
              description: How many sandbox runs and CI jobs have no price, and so are left out.
              required: true
              schema: {type: integer}
          content:
            text/csv: {schema: {type: string}}
        default: {$ref: "#/components/responses/Failure"}
