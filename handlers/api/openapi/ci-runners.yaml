paths:
  /api/v1/tenant/ci/autopilot/labels:
    get:
      operationId: listCIRunners
      tags: [CI]
      summary: The runners listed at a level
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
                  data: {$ref: "#/components/schemas/CIRunners"}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: setCIRunners
      tags: [CI]
      summary: Allow or block runners at a level
      description: "Needs `settings:write`. All are saved or none; labels that are not named stay as they are."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [labels]
              properties:
                repository: {type: string, description: "`owner/name`; empty for the organization."}
                workflow_path: {type: string, description: "Such as `.github/workflows/ci.yml`; empty for a whole repository."}
                labels:
                  type: array
                  items:
                    type: object
                    additionalProperties: false
                    required: [label, enabled]
                    properties:
                      label: {type: string}
                      enabled: {type: boolean}
                  maxItems: 500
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
                  data: {$ref: "#/components/schemas/CIRunners"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: clearCIRunner
      tags: [CI]
      summary: Let a runner inherit again
      description: Needs `settings:write`.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/Repository"}
        - {$ref: "#/components/parameters/WorkflowPath"}
        - {name: label, in: query, required: true, description: Any spelling of the runner., schema: {type: string}}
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
                  data: {$ref: "#/components/schemas/CIRunners"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/ci/autopilot/own-runners:
    get:
      operationId: listCIOwnRunners
      tags: [CI]
      summary: The organization's own runners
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
                  data: {$ref: "#/components/schemas/CIOwnRunners"}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: saveCIOwnRunner
      tags: [CI]
      summary: "Define a runner, or reprice a listed one"
      description: "Needs `settings:write`. What is left out is taken from the label, if AutoPilot can read it."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [label, usd_per_minute]
              properties:
                label: {type: string, description: "A label, a pattern in which `*` matches anything, or the name of a runner group."}
                group: {type: boolean, description: "The label is the name of a runner group, so no job is moved to it."}
                provider: {type: string}
                os: {type: string, description: "`linux`, `macos` or `windows`, in any letter case."}
                arch: {type: string, description: "`x86_64` (`x64`, `amd64`) or `arm64` (`aarch64`)."}
                vcpus: {type: integer}
                gpu: {type: boolean}
                image: {type: string, description: "Such as `ubuntu-24.04`, which may be written `Ubuntu 24.04`. Jobs are moved only to a runner whose image is known."}
                memory_gib: {type: number}
                usd_per_minute: {type: number, description: "From 0 to 166."}
                reprice_since: {type: string, description: "A date or time in the past. The runner's jobs from then on are priced again. Its unpriced jobs always are."}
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
                  data: {$ref: "#/components/schemas/CIOwnRunners"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: removeCIOwnRunner
      tags: [CI]
      summary: Remove an own runner
      description: Needs `settings:write`.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {name: label, in: query, required: true, description: Its label., schema: {type: string}}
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
                  data: {$ref: "#/components/schemas/CIOwnRunners"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/ci/autopilot/providers:
    get:
      operationId: listCIProviders
      tags: [CI]
      summary: "Providers, their limits and their use"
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
                  data: {$ref: "#/components/schemas/CIProviders"}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: setCIProvider
      tags: [CI]
      summary: Replace a provider's limits
      description: "Needs `settings:write`. A limit that is null or absent is no limit, and 0 allows nothing. A switch that is absent stays as it is."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [provider]
              properties:
                provider: {type: string}
                max_concurrent: {type: integer, description: "Moved jobs that have not finished, in the last 6 hours.", nullable: true}
                max_per_hour: {type: integer, description: Jobs moved in the last hour., nullable: true}
                daily_spend_cap: {type: number, nullable: true}
                monthly_spend_cap: {type: number, nullable: true}
                allow_secrets: {type: boolean, nullable: true}
                connected: {type: boolean, description: The provider's GitHub app is installed., nullable: true}
                premium: {type: boolean, description: "Ubicloud only: the account has premium machines on, and pays their price on `standard` labels.", nullable: true}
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
                  data: {$ref: "#/components/schemas/CIProviders"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/ci/autopilot/suggestions:
    get:
      operationId: listCISuggestions
      tags: [CI]
      summary: Providers that members have suggested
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
                  data: {$ref: "#/components/schemas/CISuggestions"}
        default: {$ref: "#/components/responses/Failure"}
    post:
      operationId: suggestCIProvider
      tags: [CI]
      summary: Suggest a provider
      description: Needs a signed-in member.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [provider]
              properties:
                provider: {type: string, maxLength: 64}
                note: {type: string, maxLength: 1000}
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
                  data: {$ref: "#/components/schemas/CISuggestions"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: dismissCISuggestion
      tags: [CI]
      summary: Dismiss the suggestions of a provider
      description: Needs `settings:write`.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {name: provider, in: query, required: true, description: Its name., schema: {type: string}}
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
                  data: {$ref: "#/components/schemas/CISuggestions"}
        default: {$ref: "#/components/responses/Failure"}
components:
  schemas:
    CIRunners:
      type: object
      additionalProperties: false
      required: [providers]
      properties:
        providers:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [provider, runners]
            properties:
              provider: {type: string}
              runners: {type: array, items: {$ref: "#/components/schemas/CIRunner"}}
    CIRunner:
      type: object
      additionalProperties: false
      required: [label, sent_as, provider, os, arch, vcpus, gpu, image, memory_gib, usd_per_minute, retired, source, state, level, obstacle]
      properties:
        label: {type: string, description: The spelling that was set or seen.}
        sent_as: {type: string, description: The spelling that jobs are sent to.}
        provider: {type: string}
        os: {type: string, enum: [linux, macos, windows]}
        arch: {type: string, enum: [x86_64, arm64]}
        vcpus: {type: integer}
        gpu: {type: boolean}
        image: {type: string, nullable: true}
        memory_gib: {type: number, nullable: true}
        usd_per_minute: {type: number, nullable: true}
        retired: {type: boolean}
        source: {type: string, enum: [set, seen, connected, github]}
        state: {type: string, enum: [blocked, provider_off, outside_limits, allowed]}
        level: {$ref: "#/components/schemas/CITier"}
        obstacle:
          type: string
          nullable: true
          enum: [pattern, group, retired, has_options, no_price, no_image, unused_image, no_memory, null]
          description: Why jobs are not moved to the runner even if it is allowed.
    CIOwnRunners:
      type: object
      additionalProperties: false
      required: [runners]
      properties:
        runners:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [label, provider, os, arch, vcpus, gpu, image, memory_gib, usd_per_minute]
            properties:
              label: {type: string}
              provider: {type: string}
              os: {type: string, enum: [linux, macos, windows]}
              arch: {type: string, enum: [x86_64, arm64]}
              vcpus: {type: integer}
              gpu: {type: boolean}
              image: {type: string, description: "Such as `ubuntu-24.04`. Jobs are moved only to a runner whose image is known."}
              memory_gib: {type: number}
              usd_per_minute: {type: number}
              group: {type: boolean, description: "Present if the label is the name of a runner group."}
              from_github: {type: boolean, description: "Present for a larger runner that the connection to GitHub found."}
    CIProviders:
      type: object
      additionalProperties: false
      required: [providers]
      properties:
        providers: {type: array, items: {$ref: "#/components/schemas/CIProvider"}}
    CIProvider:
      type: object
      additionalProperties: false
      required: [provider, display_name, note, connected, proven_labels, max_concurrent, max_per_hour, daily_spend_cap, monthly_spend_cap, allow_secrets, premium, usage, stalled_until, stalled_repositories, failing_jobs]
      properties:
        provider: {type: string}
        display_name: {type: string}
        note: {type: string, description: What could make the bill differ from the list price.}
        connected: {type: boolean}
        proven_labels: {type: array, items: {type: string}, description: Those on which a job succeeded in the last 90 days.}
        max_concurrent: {type: integer, description: "Moved jobs that have not finished, in the last 6 hours.", nullable: true}
        max_per_hour: {type: integer, description: Jobs moved in the last hour., nullable: true}
        daily_spend_cap: {type: number, nullable: true}
        monthly_spend_cap: {type: number, nullable: true}
        allow_secrets: {type: boolean}
        premium: {type: boolean, description: "Whether Ubicloud's premium machines are on. Null until an admin answers, and for other providers.", nullable: true}
        usage:
          type: object
          additionalProperties: false
          required: [concurrent, last_hour, spend_today_usd, spend_month_usd]
          properties:
            concurrent: {type: integer}
            last_hour: {type: integer}
            spend_today_usd: {type: number}
            spend_month_usd: {type: number}
        stalled_until: {type: string, format: date-time, nullable: true}
        stalled_repositories:
          type: array
          description: Where it leaves jobs waiting although it starts them elsewhere.
          items:
            type: object
            additionalProperties: false
            required: [repository, skipped_until]
            properties:
              repository: {type: string}
              skipped_until: {type: string, format: date-time}
        failing_jobs:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [repository, workflow_path, workflow, job, skipped_until]
            properties:
              repository: {type: string}
              workflow_path: {type: string, description: "Null where no decision or `workflow_run` event gave it.", nullable: true}
              workflow: {type: string, description: "The workflow's name, at least where its path is null.", nullable: true}
              job: {type: string}
              skipped_until: {type: string, format: date-time}
    CISuggestions:
      type: object
      additionalProperties: false
      required: [suggestions]
      properties:
        suggestions:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [provider, note, suggested_by, suggested_at]
            properties:
              provider: {type: string}
              note: {type: string}
              suggested_by: {type: string}
              suggested_at: {type: string, format: date-time}
