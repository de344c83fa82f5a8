paths:
  /api/v1/tenant/retention:
    get:
      operationId: getRetention
      tags: [Retention]
      summary: How long single records are kept, and how far each purge has come
      description: "Needs `focus:read` or `settings:write`."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      responses:
        "200": {$ref: "#/components/responses/Retention"}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: setRetention
      tags: [Retention]
      summary: Set how long single records are kept
      description: >-
        Needs `settings:write`. Older sandboxes, CI jobs and decisions are deleted for good, starting at once.
        More days, or null, do not bring them back.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [days]
              properties:
                days: {type: integer, minimum: 90, maximum: 3650, nullable: true, description: Null turns retention off.}
      responses:
        "200": {$ref: "#/components/responses/Retention"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/retention/preview:
    get:
      operationId: previewRetention
      tags: [Retention]
      summary: What a number of days would delete now
      description: "Needs `focus:read` or `settings:write`. It changes nothing."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {name: days, in: query, required: true, schema: {type: integer, minimum: 90, maximum: 3650}}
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
                    required: [days, products]
                    properties:
                      days: {type: integer}
                      products:
                        type: array
                        items:
                          type: object
                          additionalProperties: false
                          required: [product, would_purge_before, would_delete, unfinished_runs, held_by]
                          properties:
                            product: {type: string, enum: [sandboxes, ci]}
                            would_purge_before: {type: string, format: date-time, nullable: true, description: Null if nothing more would be purged yet.}
                            would_delete: {type: integer, description: At most this many sandboxes or jobs.}
                            unfinished_runs: {type: integer, description: Older runs that never ended. Their sandboxes would be spared.}
                            held_by: {$ref: "#/components/schemas/RetentionHold"}
        default: {$ref: "#/components/responses/Failure"}
components:
  responses:
    Retention:
      description: The setting, and what has come of it.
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
                required: [days, products]
                properties:
                  days: {type: integer, nullable: true, description: Null while retention is off.}
                  products:
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      required: [product, purged_before, running, deleted, unfinished_runs, held_by]
                      properties:
                        product: {type: string, enum: [sandboxes, ci]}
                        purged_before: {type: string, format: date-time, nullable: true, description: It never moves back. Null if nothing was ever purged.}
                        running: {type: boolean, description: Rows from before `purged_before` are still being deleted.}
                        deleted: {type: integer, description: "Sandboxes or jobs, ever."}
                        unfinished_runs: {type: integer, description: Runs from before `purged_before` that never ended. Their sandboxes are spared.}
                        held_by: {$ref: "#/components/schemas/RetentionHold"}
  schemas:
    RetentionHold:
      type: object
      nullable: true
      description: Why the purge stops short of the days that are set. Null if it does not.
      additionalProperties: false
      required: [reason]
      properties:
        reason: {type: string, enum: [month_not_closed, month_partly_kept, unbilled_adjustment, repricing]}
        month: {type: string, example: 2026-11}
        group_by: {type: string, description: That of the statements.}
