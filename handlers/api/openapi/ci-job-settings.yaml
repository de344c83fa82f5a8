paths:
  /api/v1/tenant/ci/autopilot/pins:
    get:
      operationId: listCIPins
      tags: [CI]
      summary: The jobs that always keep their default
      description: "Needs `focus:read`. It lists those at a level or below it."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/Repository"}
        - {$ref: "#/components/parameters/WorkflowPath"}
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
                  data: {$ref: "#/components/schemas/CIPins"}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: pinCIJob
      tags: [CI]
      summary: Pin a job to its default
      description: "Needs `settings:write`. The answer lists the workflow's pins."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CIPin"}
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
                  data: {$ref: "#/components/schemas/CIPins"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: unpinCIJob
      tags: [CI]
      summary: Let a pinned job be routed again
      description: "Needs `settings:write`. The answer lists the workflow's pins."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/Repository"}
        - {$ref: "#/components/parameters/WorkflowPath"}
        - {name: job, in: query, required: true, description: "The job's key.", schema: {type: string}}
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
                  data: {$ref: "#/components/schemas/CIPins"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/ci/autopilot/assignments:
    get:
      operationId: listCIAssignments
      tags: [CI]
      summary: "The jobs that have been assigned a key, and those that fit several"
      description: "Needs `focus:read`. It lists those at a level or below it."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/Repository"}
        - {$ref: "#/components/parameters/WorkflowPath"}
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
                  data: {$ref: "#/components/schemas/CIAssignments"}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: assignCIJob
      tags: [CI]
      summary: Say which key a job belongs to
      description: "Needs `settings:write`. The answer lists the workflow's assignments, which apply from its next run."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CIAssignment"}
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
                  data: {$ref: "#/components/schemas/CIAssignments"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: unassignCIJob
      tags: [CI]
      summary: Remove a job's assignment
      description: "Needs `settings:write`. The answer lists the workflow's assignments."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/Repository"}
        - {$ref: "#/components/parameters/WorkflowPath"}
        - {name: job, in: query, required: true, description: "The job's name, as its assignment has it.", schema: {type: string}}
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
                  data: {$ref: "#/components/schemas/CIAssignments"}
        default: {$ref: "#/components/responses/Failure"}
components:
  schemas:
    CIPin:
      type: object
      additionalProperties: false
      required: [repository, workflow_path, job]
      properties:
        repository: {type: string, description: "`owner/name`."}
        workflow_path: {type: string, description: "Such as `.github/workflows/ci.yml`."}
        job: {type: string, description: "The job's key, as in a routing request's `jobs`. Case is ignored."}
    CIPins:
      type: object
      additionalProperties: false
      required: [pins]
      properties:
        pins: {type: array, items: {$ref: "#/components/schemas/CIPin"}}
    CIAssignment:
      type: object
      additionalProperties: false
      required: [repository, workflow_path, job, key]
      properties:
        repository: {type: string, description: "`owner/name`."}
        workflow_path: {type: string, description: "Such as `.github/workflows/ci.yml`."}
        job: {type: string, description: "The job's name, as the report's `by_job` has it."}
        key: {type: string, description: "Its key in the workflow file; empty for a job that is not routed."}
    CIAssignments:
      type: object
      additionalProperties: false
      required: [assignments, ambiguous]
      properties:
        assignments: {type: array, items: {$ref: "#/components/schemas/CIAssignment"}}
        ambiguous:
          type: array
          description: The jobs of the last 30 days that fit several keys, and that nothing has assigned.
          items:
            type: object
            additionalProperties: false
            required: [repository, workflow_path, workflow, job, keys]
            properties:
              repository: {type: string}
              workflow_path: {type: string, nullable: true}
              workflow: {type: string, nullable: true}
              job: {type: string}
              keys: {type: array, items: {type: string}}
