paths:
  /api/v1/tenant/audit:
    get:
      operationId: listAuditEntries
      tags: [Audit log]
      summary: Who changed what, and who signed in
      description: "Needs `audit:read`. Newest first, with one entry for each save. Send the same filters with every page."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/AuditArea"}
        - {$ref: "#/components/parameters/AuditWho"}
        - {$ref: "#/components/parameters/AuditSearch"}
        - {$ref: "#/components/parameters/AuditFrom"}
        - {$ref: "#/components/parameters/AuditTo"}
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
                    required: [entries, next_cursor]
                    properties:
                      entries: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
                      next_cursor: {type: string, nullable: true}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/audit/export.csv:
    get:
      operationId: exportAuditEntries
      tags: [Audit log]
      summary: The audit log as CSV
      description: "Needs `audit:read`. It has a row for each changed field, and the rows of one save share an `id`."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/AuditArea"}
        - {$ref: "#/components/parameters/AuditWho"}
        - {$ref: "#/components/parameters/AuditSearch"}
        - {$ref: "#/components/parameters/AuditFrom"}
        - {$ref: "#/components/parameters/AuditTo"}
      responses:
        "200":
          description: The answer.
          content:
            text/csv: {schema: {type: string}}
        default: {$ref: "#/components/responses/Failure"}
components:
  parameters:
    AuditArea:
      name: area
      in: query
      description: "One or more of an entry's areas, separated by commas, or `all_but_sign_ins`."
      schema: {type: string}
    AuditWho:
      name: who
      in: query
      description: "An email, which also finds its holder's keys, or any other part of `changed_by`, in any letter case."
      schema: {type: string}
    AuditSearch:
      name: search
      in: query
      description: Up to 12 words. An entry must have each somewhere, as it is shown or as it is stored, in any letter case.
      schema: {type: string}
    AuditFrom:
      name: from
      in: query
      description: The earliest date or time, included, in the organization's zone unless it has an offset. By default there is none.
      schema: {type: string}
    AuditTo:
      name: to
      in: query
      description: The end. A date is included and a time is not. By default there is none.
      schema: {type: string}
  schemas:
    AuditEntry:
      type: object
      description: What someone did to one subject at once. The words may change from one release to the next, and the stored values do not.
      additionalProperties: false
      required: [id, changed_at, changed_by, area, subject, title, action, changes]
      properties:
        id: {type: string}
        changed_at: {type: string, format: date-time}
        changed_by:
          type: string
          description: An email, a personal or an organization's key, `Command line`, `Single sign-on` or `AutoPilot`.
        area:
          type: string
          enum: [sandboxes, corrections, ci, suggestions, budgets, billing, alerts, keys, people, organization, list_prices, sign_ins]
        subject: {type: string, description: As it is stored., example: Provider warpbuild}
        title: {type: string, description: The subject as the page shows it., example: Provider WarpBuild}
        action: {type: string, description: "Such as `Added`, `Revoked` or `Voided`. Empty for a plain edit and for a sign-in."}
        changes:
          type: array
          description: In the order of the subject's form.
          items:
            type: object
            additionalProperties: false
            required: [label, from_text, to_text, field, from, to]
            properties:
              label: {type: string, example: Daily cap}
              from_text: {type: string, description: "Empty for no value, unless the form has words for that.", example: No limit}
              to_text: {type: string, example: $5.00}
              field: {type: string, example: daily_spend_cap}
              from: {nullable: true, description: "Any JSON value, or null for none."}
              to: {nullable: true, description: "Any JSON value, or null for none."}
