paths:
  /api/v1/tenant/ci/autopilot/jobs:
    get:
      operationId: listCIJobs
      tags: [CI]
      summary: "A period's single jobs"
      description: "Needs `focus:read`. The pages add up to the report under the same filter, so skipped jobs and a re-run's copies are left out."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/From"}
        - {$ref: "#/components/parameters/To"}
        - {$ref: "#/components/parameters/Zone"}
        - {$ref: "#/components/parameters/Repository"}
        - {$ref: "#/components/parameters/WorkflowPath"}
        - {$ref: "#/components/parameters/CIWorkflowName"}
        - {$ref: "#/components/parameters/CIJobName"}
        - {$ref: "#/components/parameters/CIProviderName"}
        - {$ref: "#/components/parameters/CIRunID"}
        - {$ref: "#/components/parameters/CIConclusion"}
        - {$ref: "#/components/parameters/CIRerun"}
        - {$ref: "#/components/parameters/CIUnpriced"}
        - {$ref: "#/components/parameters/CIEstimated"}
        - {$ref: "#/components/parameters/CIRouted"}
        - {$ref: "#/components/parameters/CIRoutingJob"}
        - {name: order, in: query, description: "`newest` first, which is the default, or the highest `cost` first.", schema: {type: string}}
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
                    required: [from, to, jobs, next_cursor]
                    properties:
                      from: {type: string, format: date-time}
                      to: {type: string, format: date-time}
                      jobs: {type: array, items: {$ref: "#/components/schemas/CIListedJob"}}
                      next_cursor: {type: string, nullable: true}
                      purged_before: {type: string, format: date-time, description: "Only if the period begins in time that retention has purged. Most jobs from before this are missing."}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/ci/autopilot/export.csv:
    get:
      operationId: exportCIJobs
      tags: [CI]
      summary: "Every job that matches, newest first, or every group, as CSV"
      description: "Needs `focus:read`. UTF-8 with a byte order mark. Text that a spreadsheet would run gets a leading apostrophe."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/From"}
        - {$ref: "#/components/parameters/To"}
        - {$ref: "#/components/parameters/Zone"}
        - {$ref: "#/components/parameters/Repository"}
        - {$ref: "#/components/parameters/WorkflowPath"}
        - {$ref: "#/components/parameters/CIWorkflowName"}
        - {$ref: "#/components/parameters/CIJobName"}
        - {$ref: "#/components/parameters/CIProviderName"}
        - {$ref: "#/components/parameters/CIRunID"}
        - {$ref: "#/components/parameters/CIConclusion"}
        - {$ref: "#/components/parameters/CIRerun"}
        - {$ref: "#/components/parameters/CIUnpriced"}
        - {$ref: "#/components/parameters/CIEstimated"}
        - {$ref: "#/components/parameters/CIRouted"}
        - {$ref: "#/components/parameters/CIRoutingJob"}
        - name: group_by
          in: query
          description: "`provider`, `repository`, `workflow` or `job`. It takes only the filters that the report takes."
          schema: {type: string}
      responses:
        "200":
          description: The answer.
          content:
            text/csv: {schema: {type: string}}
        default: {$ref: "#/components/responses/Failure"}
components:
  parameters:
    CIRunID:
      name: run_id
      in: query
      description: "A run's id, or its address on GitHub."
      schema: {type: string}
    CIConclusion:
      name: conclusion
      in: query
      description: "`success`, `failure`, `timed_out`, `cancelled`, `neutral` or `action_required`; or `failed`, for `failure` and `timed_out`."
      schema: {type: string}
    CIRerun:
      name: rerun
      in: query
      description: "`true` or `false`: whether the job ran in a later attempt than the first."
      schema: {type: string}
    CIUnpriced:
      name: unpriced
      in: query
      description: "`true` or `false`: whether its runner has no price."
      schema: {type: string}
    CIEstimated:
      name: estimated
      in: query
      description: "`true` or `false`: whether it counts at an estimate."
      schema: {type: string}
    CIRouted:
      name: routed
      in: query
      description: "`true` or `false`: whether it was moved off its default."
      schema: {type: string}
    CIRoutingJob:
      name: routing_job
      in: query
      description: "`true` or `false`: whether it is the job that asks AutoPilot."
      schema: {type: string}
  schemas:
    CIListedJob:
      type: object
      additionalProperties: false
      required: [
        repository, workflow_path, workflow, job, name, run_id, run_attempt, job_id, branch, commit, provider, runner, status, conclusion,
        counted_at, completed_at, wait_seconds, run_seconds, billed_minutes, jobs, estimated_cost_usd, saved_usd, estimated, unpriced,
        routed, routing_job, decision_id,
      ]
      properties:
        repository: {type: string}
        workflow_path: {type: string, nullable: true}
        workflow: {type: string, nullable: true, description: "The workflow's name."}
        job: {type: string, description: "Its name in the report's `by_job`."}
        name: {type: string, nullable: true, description: Its display name on GitHub.}
        run_id: {type: string, nullable: true}
        run_attempt: {type: integer, nullable: true, description: The attempt in which it ran.}
        job_id: {type: integer, format: int64, nullable: true}
        branch: {type: string, nullable: true}
        commit: {type: string, nullable: true}
        provider: {type: string}
        runner: {type: string}
        status: {type: string, enum: [placed, queued, in_progress, completed], description: "`placed` until GitHub reports it."}
        conclusion: {type: string, nullable: true}
        counted_at: {type: string, format: date-time, description: "When it started or, until then, when it was queued or placed."}
        completed_at: {type: string, format: date-time, nullable: true}
        wait_seconds: {type: number, nullable: true}
        run_seconds: {type: number, nullable: true}
        billed_minutes: {type: number, nullable: true}
        jobs: {type: integer, description: "1, except for a placement that stands for the legs of a matrix."}
        estimated_cost_usd: {type: number, nullable: true, description: Null if it is unpriced.}
        saved_usd: {type: number, nullable: true, description: Null if it is unpriced.}
        estimated: {type: boolean, description: "Its end has not been reported, so its cost is an estimate."}
        unpriced: {type: boolean}
        routed: {type: boolean}
        routing_job: {type: boolean}
        decision_id: {type: string, nullable: true}
