paths:
  /api/v1/tenant/sandboxes/autopilot/end:
    post:
      operationId: endRun
      tags: [Sandboxes]
      summary: End a forgotten run at a chosen time
      description: "Needs `settings:write`. It is audited, and outlasts a resend of the events."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [provider, sandbox_id, at]
              properties:
                provider: {type: string}
                sandbox_id: {type: string}
                at: {type: string, description: "A time in the past. Without an offset it is read in the organization's zone."}
                run: {type: integer, description: "The run's number. If it is left out, `at` tells which run is meant."}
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
                  data: {type: object, additionalProperties: false, required: [ended], properties: {ended: {type: boolean}}}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/sandboxes/autopilot/reopen:
    post:
      operationId: reopenRun
      tags: [Sandboxes]
      summary: Undo an admin's end of a run
      description: "Needs `settings:write`. It is audited."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [provider, sandbox_id, run]
              properties:
                provider: {type: string}
                sandbox_id: {type: string}
                run: {type: integer}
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
                  data: {type: object, additionalProperties: false, required: [ended], properties: {ended: {type: boolean}}}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/sandboxes/autopilot/void:
    post:
      operationId: voidSandbox
      tags: [Sandboxes]
      summary: Take a sandbox out of every report
      description: "Needs `settings:write`. It covers all its runs, later ones too, and is audited."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SandboxKey"}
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
                  data: {type: object, additionalProperties: false, required: [voided], properties: {voided: {type: boolean}}}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/sandboxes/autopilot/restore:
    post:
      operationId: restoreSandbox
      tags: [Sandboxes]
      summary: Undo a void
      description: "Needs `settings:write`."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SandboxKey"}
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
                  data: {type: object, additionalProperties: false, required: [voided], properties: {voided: {type: boolean}}}
        default: {$ref: "#/components/responses/Failure"}
components:
  schemas:
    SandboxKey:
      type: object
      additionalProperties: false
      required: [provider, sandbox_id]
      properties:
        provider: {type: string}
        sandbox_id: {type: string}
