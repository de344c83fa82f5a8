paths:
  /api/v1/tenant/ci/autopilot/settings:
    get:
      operationId: getCISettings
      tags: [CI]
      summary: A level's settings
      description: "Needs `focus:read`."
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
                  data: {$ref: "#/components/schemas/CILevelSettings"}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: replaceCISettings
      tags: [CI]
      summary: Replace a level's settings
      description: Needs `settings:write`. A field that is null or absent inherits.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                repository: {type: string, description: "`owner/name`; empty for the organization."}
                workflow_path: {type: string, description: "Such as `.github/workflows/ci.yml`; empty for a whole repository."}
                policy: {type: string, enum: [cheapest, balanced, fastest, null], nullable: true}
                allowed_providers: {type: array, items: {type: string}, description: "Null allows all, and `[]` none.", nullable: true}
                enabled: {type: boolean, nullable: true}
                paused_until: {type: string, description: "An RFC 3339 time or a date. One that has passed is refused, unless the level already holds it.", nullable: true}
                release: {type: boolean, description: "Always take the best runner, with no spreading.", nullable: true}
                max_cores: {type: integer, minimum: 1, nullable: true}
                allowed_os: {type: array, items: {type: string, enum: [linux, macos, windows]}, nullable: true}
                allowed_arch: {type: array, items: {type: string, enum: [x86_64, arm64]}, nullable: true}
                allow_gpu: {type: boolean, nullable: true}
                rollout_percent: {type: integer, minimum: 0, maximum: 100, nullable: true, description: "Null inherits. Left out, it keeps its value."}
                rescue: {type: boolean, nullable: true, description: "Null inherits. Left out, it keeps its value."}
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
                  data: {$ref: "#/components/schemas/CILevelSettings"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/ci/autopilot/levels:
    get:
      operationId: listCILevels
      tags: [CI]
      summary: Every level that has been seen or set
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
                    required: [levels]
                    properties:
                      levels:
                        type: array
                        items:
                          type: object
                          additionalProperties: false
                          required: [repository, workflow_path, own, labels]
                          properties:
                            repository: {type: string, description: "`owner/name`; empty for the organization."}
                            workflow_path: {type: string, description: "Such as `.github/workflows/ci.yml`; empty for a whole repository."}
                            own: {$ref: "#/components/schemas/CISettings"}
                            labels: {type: integer, description: How many runners the level allows or blocks.}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/ci/autopilot/changes:
    get:
      operationId: listCIChanges
      tags: [CI]
      summary: "Who changed what, newest first"
      description: "Needs `focus:read`."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/Limit"}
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
                    required: [changes]
                    properties:
                      changes:
                        type: array
                        items:
                          type: object
                          additionalProperties: false
                          required: [changed_at, changed_by, subject, field, from, to]
                          properties:
                            changed_at: {type: string, format: date-time}
                            changed_by: {type: string}
                            subject: {type: string}
                            field: {type: string}
                            from: {nullable: true}
                            to: {nullable: true}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/ci/autopilot/github:
    get:
      operationId: getCIWebhook
      tags: [CI]
      summary: The state of the GitHub webhook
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
                  data: {$ref: "#/components/schemas/CIWebhook"}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: setCIWebhookSecret
      tags: [CI]
      summary: Set the webhook's secret
      description: Needs `settings:write`.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [secret]
              properties:
                secret: {type: string, maxLength: 256}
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
                  data: {$ref: "#/components/schemas/CIWebhook"}
        default: {$ref: "#/components/responses/Failure"}
components:
  parameters:
    Repository:
      name: repository
      in: query
      description: "`owner/name`, or its address on GitHub."
      schema: {type: string}
    WorkflowPath:
      name: workflow_path
      in: query
      description: "A workflow's file, path or `GITHUB_WORKFLOW_REF`. Needs `repository`."
      schema: {type: string}
  schemas:
    CITier:
      type: string
      enum: [default, organization, repository, workflow, workflow_file]
    CISettings:
      type: object
      description: What one level sets. Null inherits.
      additionalProperties: false
      required: [policy, allowed_providers, enabled, paused_until, release, max_cores, allowed_os, allowed_arch, allow_gpu, rollout_percent, rescue]
      properties:
        policy: {type: string, enum: [cheapest, balanced, fastest, null], nullable: true}
        allowed_providers: {type: array, items: {type: string}, description: "Null allows all, and `[]` none.", nullable: true}
        enabled: {type: boolean, nullable: true}
        paused_until: {type: string, format: date-time, nullable: true}
        release: {type: boolean, description: "Always take the best runner, with no spreading.", nullable: true}
        max_cores: {type: integer, minimum: 1, nullable: true}
        allowed_os: {type: array, items: {type: string, enum: [linux, macos, windows]}, nullable: true}
        allowed_arch: {type: array, items: {type: string, enum: [x86_64, arm64]}, nullable: true}
        allow_gpu: {type: boolean, nullable: true}
        rollout_percent: {type: integer, minimum: 0, maximum: 100, nullable: true}
        rescue: {type: boolean, nullable: true}
    CIEffectiveSettings:
      type: object
      additionalProperties: false
      required: [policy, allowed_providers, enabled, paused_until, release, max_cores, allowed_os, allowed_arch, allow_gpu, rollout_percent, rescue]
      properties:
        policy: {type: string, enum: [cheapest, balanced, fastest]}
        allowed_providers: {type: array, items: {type: string}, description: "Null allows all, and `[]` none.", nullable: true}
        enabled: {type: boolean}
        paused_until: {type: string, format: date-time, nullable: true}
        release: {type: boolean, description: "Always take the best runner, with no spreading."}
        max_cores: {type: integer, minimum: 1, nullable: true}
        allowed_os: {type: array, items: {type: string, enum: [linux, macos, windows]}, nullable: true}
        allowed_arch: {type: array, items: {type: string, enum: [x86_64, arm64]}, nullable: true}
        allow_gpu: {type: boolean}
        rollout_percent: {type: integer, minimum: 0, maximum: 100, description: "The share of runs that are moved. At 0, moves are only recorded."}
        rescue: {type: boolean, description: Cancel a run that a stalled provider leaves waiting and re-run it on its defaults.}
    CISettingOrigins:
      type: object
      additionalProperties: false
      required: [policy, allowed_providers, enabled, paused_until, release, max_cores, allowed_os, allowed_arch, allow_gpu, rollout_percent, rescue]
      properties:
        policy: {$ref: "#/components/schemas/CITier"}
        allowed_providers: {$ref: "#/components/schemas/CITier"}
        enabled: {$ref: "#/components/schemas/CITier"}
        paused_until: {$ref: "#/components/schemas/CITier"}
        release: {$ref: "#/components/schemas/CITier"}
        max_cores: {$ref: "#/components/schemas/CITier"}
        allowed_os: {$ref: "#/components/schemas/CITier"}
        allowed_arch: {$ref: "#/components/schemas/CITier"}
        allow_gpu: {$ref: "#/components/schemas/CITier"}
        rollout_percent: {$ref: "#/components/schemas/CITier"}
        rescue: {$ref: "#/components/schemas/CITier"}
    CILevelSettings:
      type: object
      additionalProperties: false
      required: [repository, workflow_path, own, effective, inherited_from]
      properties:
        repository: {type: string, description: "`owner/name`; empty for the organization."}
        workflow_path: {type: string, description: "Such as `.github/workflows/ci.yml`; empty for a whole repository."}
        own: {$ref: "#/components/schemas/CISettings"}
        effective: {$ref: "#/components/schemas/CIEffectiveSettings"}
        inherited_from: {$ref: "#/components/schemas/CISettingOrigins"}
    CIWebhook:
      type: object
      additionalProperties: false
      required: [webhook_url, has_secret, last_event, last_delivery_at]
      properties:
        webhook_url: {type: string}
        has_secret: {type: boolean}
        last_event: {type: string, nullable: true}
        last_delivery_at: {type: string, format: date-time, description: Null until a delivery has been signed with the current secret., nullable: true}
