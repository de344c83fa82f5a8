paths:
  /api/v1/tenant/ci/route:
    post:
      operationId: routeCIJobs
      tags: [CI]
      summary: Pick the runners for a run
      description: "Needs `ci:route`. A request with a `run_id` that repeats an earlier one gets the same decision, and counts once."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/CIRequest"}}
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
                    required: [decision_id, runner, reason, set_in_git, jobs]
                    properties:
                      decision_id: {type: string, format: uuid}
                      runner: {$ref: "#/components/schemas/CIRunsOn"}
                      reason: {$ref: "#/components/schemas/CIReason"}
                      observed: {$ref: "#/components/schemas/CIObservedMove"}
                      set_in_git: {type: boolean}
                      assumed_private: {$ref: "#/components/schemas/CIAssumedPrivate"}
                      jobs:
                        type: object
                        additionalProperties:
                          type: object
                          additionalProperties: false
                          required: [runner, reason]
                          properties:
                            runner: {$ref: "#/components/schemas/CIRunsOn"}
                            reason: {$ref: "#/components/schemas/CIReason"}
                            observed: {$ref: "#/components/schemas/CIObservedMove"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/ci/autopilot/preview:
    post:
      operationId: previewCIJobs
      tags: [CI]
      summary: What routing would answer
      description: "Needs `focus:read`. Stores and counts nothing. For up to 20 jobs it also lists the runners whose machine does not fit."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/CIRequest"}}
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
                    required: [decision_id, runner, reason, candidates, set_in_git, jobs, effective, inherited_from]
                    properties:
                      decision_id: {type: string, format: uuid}
                      runner: {$ref: "#/components/schemas/CIRunsOn"}
                      reason: {$ref: "#/components/schemas/CIReason"}
                      observed: {$ref: "#/components/schemas/CIObservedMove"}
                      candidates: {type: array, items: {$ref: "#/components/schemas/CICandidate"}}
                      set_in_git: {type: boolean}
                      assumed_private: {$ref: "#/components/schemas/CIAssumedPrivate"}
                      jobs:
                        type: object
                        additionalProperties:
                          type: object
                          additionalProperties: false
                          required: [runner, reason, candidates]
                          properties:
                            runner: {$ref: "#/components/schemas/CIRunsOn"}
                            reason: {$ref: "#/components/schemas/CIReason"}
                            observed: {$ref: "#/components/schemas/CIObservedMove"}
                            candidates: {type: array, items: {$ref: "#/components/schemas/CICandidate"}}
                      effective: {$ref: "#/components/schemas/CIEffectiveSettings"}
                      inherited_from: {$ref: "#/components/schemas/CISettingOrigins"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/ci/autopilot/decisions:
    get:
      operationId: listCIDecisions
      tags: [CI]
      summary: "A period's decisions, newest first"
      description: "Needs `focus:read`. A page ends early once it holds 100,000 candidates."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/From"}
        - {$ref: "#/components/parameters/To"}
        - {$ref: "#/components/parameters/Zone"}
        - {$ref: "#/components/parameters/Repository"}
        - {$ref: "#/components/parameters/WorkflowPath"}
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
                    required: [decisions, next_cursor]
                    properties:
                      decisions: {type: array, items: {$ref: "#/components/schemas/CIDecision"}}
                      next_cursor: {type: string, nullable: true}
                      purged_before: {type: string, format: date-time, description: "Only if the period begins in time that retention has purged. Most decisions from before this are missing."}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/webhooks/github/{tenant_id}:
    post:
      operationId: receiveGitHubEvent
      tags: [CI]
      summary: Take a delivery from GitHub
      description: "Reads `workflow_job` and `workflow_run`, as JSON or as a form's `payload`, of up to 25 MiB. The answer comes once the report is stored."
      security: []
      parameters:
        - {name: tenant_id, in: path, required: true, schema: {type: string}}
        - {name: X-GitHub-Event, in: header, schema: {type: string}}
        - {name: X-Hub-Signature-256, in: header, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object}}
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [payload]
              properties:
                payload: {type: string, description: "The same JSON, as text."}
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
                    required: [recorded]
                    properties:
                      recorded: {type: boolean, description: "False for an event of no interest. A job that never ran is recorded, but is in no report."}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/webhooks/github-app/{tenant_id}:
    post:
      operationId: receiveGitHubAppEvent
      tags: [CI]
      summary: Take a delivery from the organization's GitHub App
      description: "Like the plain webhook, but signed with the App's own secret. `installation` and `installation_repositories` make the server ask GitHub how the App is installed."
      security: []
      parameters:
        - {name: tenant_id, in: path, required: true, schema: {type: string}}
        - {name: X-GitHub-Event, in: header, schema: {type: string}}
        - {name: X-Hub-Signature-256, in: header, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object}}
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [payload]
              properties:
                payload: {type: string, description: "The same JSON, as text."}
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
                    required: [recorded]
                    properties:
                      recorded: {type: boolean, description: "False for an event of no interest. A job that never ran is recorded, but is in no report."}
        default: {$ref: "#/components/responses/Failure"}
components:
  schemas:
    CIRequest:
      type: object
      description: "`\"\"`, 0 and null all mean that a field is not given. The last six fields are the workflow file's level."
      required: [repository, default]
      properties:
        repository: {type: string}
        workflow_path: {type: string}
        repository_id: {oneOf: [{type: string}, {type: integer}], description: "GitHub's id, by which a rename is followed."}
        github_server_url: {type: string, description: "An Enterprise Server has no hosted runners."}
        default: {$ref: "#/components/schemas/CIRunsOn"}
        jobs:
          type: object
          description: Up to 500 job keys, each with its own default, or with an object that holds that and its own needs.
          additionalProperties:
            anyOf: [{$ref: "#/components/schemas/CIRunsOn"}, {$ref: "#/components/schemas/CIJobRequest"}]
        names:
          type: object
          description: "Display names by job key. `${{ … }}` and `*` match anything."
          additionalProperties: {type: string}
        runner_name: {type: string, description: "The runner that the routing job is on, by which its report is recognized."}
        run_id: {oneOf: [{type: string}, {type: integer}], description: Ties job reports to the decision.}
        run_attempt: {oneOf: [{type: string}, {type: integer}], description: "1 if not given."}
        route_job: {type: string, description: "The job that asks, whose cost is taken off the saving."}
        workflow: {type: string}
        event: {type: string}
        pull_request: {oneOf: [{type: string}, {type: integer}], description: Its number.}
        fork: {type: boolean}
        release: {type: boolean, description: False inherits.}
        docker: {type: boolean}
        secrets: {type: boolean, description: True if not given.}
        private: {type: boolean, description: "If not given, what job reports last said, else true."}
        os: {type: string, enum: [linux, macos, windows, ""]}
        arch: {type: string, description: "`x86_64` (`x64`, `amd64`) or `arm64` (`aarch64`)."}
        cpu: {type: number, description: The fewest vCPUs.}
        ram_gb: {type: number, description: The least memory.}
        gpu: {oneOf: [{type: boolean}, {type: integer}]}
        policy: {type: string, enum: [cheapest, balanced, fastest, ""]}
        providers:
          description: A list of names, or one string with commas or spaces between them.
          oneOf: [{type: array, items: {type: string}}, {type: string}]
        max_cores: {type: integer}
        allowed_os: {type: array, items: {type: string, enum: [linux, macos, windows]}}
        allowed_arch: {type: array, items: {type: string}}
        allow_gpu: {type: boolean}
    CIRunsOn:
      description: "A label, a list of labels or a runner group. A list or a group is never moved, and is echoed as it was sent."
      anyOf:
        - {type: string}
        - {type: array, items: {type: string}}
        - type: object
          properties:
            group: {type: string}
            labels: {oneOf: [{type: array, items: {type: string}}, {type: string}]}
    CIJobRequest:
      type: object
      additionalProperties: false
      description: "Each field replaces the request's own for this job, except that `providers` can only narrow it."
      properties:
        default: {$ref: "#/components/schemas/CIRunsOn"}
        os: {type: string}
        arch: {type: string}
        cpu: {type: number}
        ram_gb: {type: number}
        gpu: {oneOf: [{type: boolean}, {type: integer}]}
        docker: {type: boolean}
        secrets: {type: boolean}
        providers: {oneOf: [{type: array, items: {type: string}}, {type: string}]}
    CIAssumedPrivate:
      type: boolean
      description: "Present if neither the request nor any report had said whether the repository is public."
    CIReason:
      type: string
      enum: [fork, disabled, paused, rescued, pinned, unknown_default, default_exceeds_limits, no_candidate, closed_to_secrets, provider_stalled,
        keeps_failing, provider_at_limit, observe_only, outside_rollout, cheapest, balanced, fastest]
    CICandidate:
      type: object
      additionalProperties: false
      required: [runner, provider, vcpus, verdict, estimated_cost_usd, run_seconds, wait_seconds]
      properties:
        runner: {type: string}
        provider: {type: string}
        vcpus: {type: integer}
        default: {type: boolean, description: Present on the job's default.}
        verdict: {type: string, enum: [chosen, held_back, passed_over, tied, costs_more, takes_longer, outside_policy, blocked, provider_off, outside_limits, retired, has_options, unpriced, closed_to_secrets, stalled, keeps_failing, too_slow, max_concurrent, max_per_hour, daily_spend_cap, monthly_spend_cap, other_os, other_arch, other_image, too_few_vcpus, too_little_memory, no_gpu, no_docker]}
        estimated_cost_usd: {type: number, nullable: true}
        run_seconds: {type: number}
        wait_seconds: {type: number}
    CIObservedMove:
      type: object
      description: "Present if only `rollout_percent` kept the job on its default. It counts in no report and against no limit."
      additionalProperties: false
      required: [runner, provider, reason, estimated_cost_usd, estimated_saving_usd]
      properties:
        runner: {type: string, description: Where it would have run.}
        provider: {type: string}
        reason: {$ref: "#/components/schemas/CIReason"}
        estimated_cost_usd: {type: number, description: Of each job there.}
        estimated_saving_usd: {type: number, description: "Of all `count` jobs, before the routing job's cost. It can be negative."}
    CIRescue:
      type: object
      description: "Present if the decision's attempt stalled while `rescue` was on."
      additionalProperties: false
      required: [state, cause, run_attempt, job, provider, started_jobs, queued_at, found_at, ended_at]
      properties:
        state:
          type: string
          enum: [checking, cancelled, rescued, declined, abandoned]
          description: "`declined` left the run alone. `abandoned` cancelled it, or may have, and did not re-run it."
        cause:
          type: string
          nullable: true
          enum: [release, merge_queue, already_rescued, workflow_unreadable, uses_environment, newer_run, job_started, no_connection,
            no_write_access, github_failed, wedged, cancel_unconfirmed, rerun_by_other, null]
        run_attempt: {type: integer}
        job: {type: string, description: The display name of the job that had waited longest.}
        provider: {type: string}
        started_jobs: {type: array, items: {type: string}, description: "Up to 5 jobs that had started, apart from routing jobs."}
        queued_at: {type: string, format: date-time}
        found_at: {type: string, format: date-time}
        ended_at: {type: string, format: date-time, nullable: true}
    CIDecision:
      type: object
      additionalProperties: false
      required: [decision_id, decided_at, repository, workflow_path, run_id, run_attempt, route_job, workflow, event, pull_request, private, needs, set_in_git, effective, inherited_from, default, runner, reason, provider, routed, count, estimated_cost_usd, default_cost_usd, candidates, jobs]
      properties:
        decision_id: {type: string, format: uuid}
        decided_at: {type: string, format: date-time}
        repository: {type: string, description: "`owner/name`; empty for the organization."}
        workflow_path: {type: string, description: "Such as `.github/workflows/ci.yml`; empty for a whole repository."}
        run_id: {type: string}
        run_attempt: {type: integer}
        route_job: {type: string}
        runner_name: {type: string}
        workflow: {type: string}
        event: {type: string}
        pull_request: {type: string}
        private: {type: boolean}
        needs:
          type: object
          additionalProperties: false
          required: [os, arch, cpu, ram_gb, gpu, docker]
          properties:
            os: {type: string}
            arch: {type: string}
            cpu: {type: number}
            ram_gb: {type: number}
            gpu: {type: boolean}
            docker: {type: boolean}
        set_in_git: {type: boolean}
        assumed_private: {$ref: "#/components/schemas/CIAssumedPrivate"}
        effective: {$ref: "#/components/schemas/CIEffectiveSettings"}
        inherited_from: {$ref: "#/components/schemas/CISettingOrigins"}
        default: {$ref: "#/components/schemas/CIRunsOn"}
        runner: {$ref: "#/components/schemas/CIRunsOn"}
        reason: {$ref: "#/components/schemas/CIReason"}
        provider: {type: string}
        routed: {type: boolean, description: It was moved off its default.}
        count: {type: integer, description: "How many jobs it stands for: more than 1 for a matrix."}
        estimated_cost_usd: {type: number, description: Of each., nullable: true}
        default_cost_usd: {type: number, nullable: true}
        observed: {$ref: "#/components/schemas/CIObservedMove"}
        rescue: {$ref: "#/components/schemas/CIRescue"}
        candidates: {type: array, items: {$ref: "#/components/schemas/CICandidate"}}
        jobs:
          type: object
          additionalProperties:
            type: object
            additionalProperties: false
            required: [default, runner, reason, provider, routed, count, estimated_cost_usd, default_cost_usd, candidates]
            properties:
              default: {$ref: "#/components/schemas/CIRunsOn"}
              runner: {$ref: "#/components/schemas/CIRunsOn"}
              reason: {$ref: "#/components/schemas/CIReason"}
              provider: {type: string}
              routed: {type: boolean, description: It was moved off its default.}
              count: {type: integer, description: "How many jobs it stands for: more than 1 for a matrix."}
              estimated_cost_usd: {type: number, description: Of each., nullable: true}
              default_cost_usd: {type: number, nullable: true}
              observed: {$ref: "#/components/schemas/CIObservedMove"}
              candidates: {type: array, items: {$ref: "#/components/schemas/CICandidate"}}
