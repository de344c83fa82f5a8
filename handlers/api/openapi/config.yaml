paths:
  /api/v1/tenant/config:
    get:
      operationId: exportConfig
      tags: [Settings as code]
      summary: The organization's settings, as one YAML file
      description: Needs `focus:read` or `settings:write`. The file holds no secret, and equal settings give equal files.
      parameters:
        - $ref: "#/components/parameters/Tenant"
      responses:
        "200":
          description: The file.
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
                    required: [file]
                    properties:
                      file: {type: string}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/config/diff:
    post:
      operationId: diffConfig
      tags: [Settings as code]
      summary: What applying a file would change
      description: Needs `focus:read` or `settings:write`. It writes nothing, and refuses the same files as an apply.
      parameters:
        - $ref: "#/components/parameters/Tenant"
        - $ref: "#/components/parameters/ConfigPrune"
      requestBody: {$ref: "#/components/requestBodies/ConfigFile"}
      responses:
        "200": {$ref: "#/components/responses/ConfigOutcome"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/config/apply:
    post:
      operationId: applyConfig
      tags: [Settings as code]
      summary: Apply a file, all or nothing
      description: >-
        Needs `settings:write`. A file with mistakes gets 400, and each line of the message names one, as in
        `line 12: period: is needed`. One that would change over 10,000 items gets 413. It is safe to repeat.
      parameters:
        - $ref: "#/components/parameters/Tenant"
        - $ref: "#/components/parameters/ConfigPrune"
      requestBody: {$ref: "#/components/requestBodies/ConfigFile"}
      responses:
        "200": {$ref: "#/components/responses/ConfigOutcome"}
        default: {$ref: "#/components/responses/Failure"}
components:
  parameters:
    ConfigPrune:
      name: prune
      in: query
      description: Also remove, from the sections that the file has, the items and fields that they lack.
      schema: {type: boolean, default: false}
  requestBodies:
    ConfigFile:
      required: true
      description: The YAML file itself, whatever the Content-Type, in UTF-8 or in UTF-16 with a byte order mark. At most 4 MiB.
      content:
        "*/*": {}
  responses:
    ConfigOutcome:
      description: What changed, or would.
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
                required: [organization, changes, kept, notes]
                properties:
                  organization: {type: string, description: Its name.}
                  changes: {type: array, items: {$ref: "#/components/schemas/ConfigChange"}}
                  kept:
                    type: array
                    description: What `prune` would change as well.
                    items: {$ref: "#/components/schemas/ConfigChange"}
                  notes:
                    type: array
                    description: What is no mistake but may surprise, such as a pause that has passed.
                    items: {type: string}
  schemas:
    ConfigChange:
      type: object
      additionalProperties: false
      required: [action, section, name, fields]
      properties:
        action: {type: string, enum: [add, update, remove]}
        section:
          type: string
          enum: [sandboxes.settings, sandboxes.rates, ci.runners, ci.providers, ci.organization, ci.levels, budgets]
        name: {type: string, description: Empty in a section that is not a list.}
        fields:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [field, from, to]
            properties:
              field: {type: string, description: "Its name in the file, or a path such as `labels.ubuntu-latest`."}
              from: {nullable: true, description: Null if it was not set.}
              to: {nullable: true, description: Null if it is no longer set.}
