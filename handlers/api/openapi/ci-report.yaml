paths:
  /api/v1/tenant/ci/autopilot/report:
    get:
      operationId: getCIReport
      tags: [CI]
      summary: What a period's jobs cost and saved
      description: "Needs `focus:read`. A job belongs to the period in which it started. The filters narrow every figure."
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
                  data: {$ref: "#/components/schemas/CIReport"}
        default: {$ref: "#/components/responses/Failure"}
components:
  parameters:
    CIWorkflowName: {name: workflow, in: query, schema: {type: string}, description: "A workflow whose path is not known, by its name."}
    CIJobName: {name: job, in: query, schema: {type: string}, description: "A job's name in `by_job`, in any case."}
    CIProviderName: {name: provider, in: query, schema: {type: string}}
  schemas:
    CITrendPoint:
      type: object
      additionalProperties: false
      required: [start, billed_minutes, failed, failure_rate, median_run_seconds, p95_run_seconds, median_wait_seconds, p95_wait_seconds]
      properties:
        start: {type: string, format: date-time}
        <<: &ciStats
          billed_minutes: {type: number, description: "Run time as it is billed. A job that is free, unpriced or estimated has none."}
          failed: {type: integer, description: Jobs that failed or timed out.}
          failure_rate: {type: number, nullable: true, description: "Their share, from 0 to 1, of the jobs that passed or failed."}
          median_run_seconds: {type: number, nullable: true}
          p95_run_seconds: {type: number, nullable: true}
          median_wait_seconds: {type: number, nullable: true}
          p95_wait_seconds: {type: number, nullable: true}
    CIFigures:
      type: object
      additionalProperties: false
      required: [jobs, routed, unpriced, estimated, estimated_cost_usd, saved_usd, routing_cost_usd, billed_minutes, failure_rate]
      properties: &ciFigures
        jobs: {type: integer, description: "Jobs that ran, and placements not yet reported."}
        routed: {type: integer, description: Those moved off their default.}
        unpriced: {type: integer, description: Those on a runner with no price.}
        estimated: {type: integer, description: "Those counted at an estimate, because their end has not been reported."}
        estimated_cost_usd: {type: number}
        saved_usd: {type: number, description: "Net of routing jobs; may be negative."}
        routing_cost_usd: {type: number, description: What routing jobs cost.}
        <<: *ciStats
    CIReport:
      type: object
      additionalProperties: false
      required: [from, to, totals, by_provider, by_repository, by_workflow, by_job, series, trend]
      properties:
        from: {type: string, format: date-time}
        to: {type: string, format: date-time}
        totals: {$ref: "#/components/schemas/CIFigures"}
        by_provider:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [provider, jobs, routed, unpriced, estimated, estimated_cost_usd, saved_usd, routing_cost_usd]
            properties:
              provider: {type: string}
              <<: *ciFigures
        by_repository:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [repository, jobs, routed, unpriced, estimated, estimated_cost_usd, saved_usd, routing_cost_usd]
            properties:
              repository: {type: string}
              <<: *ciFigures
        by_workflow:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [repository, workflow_path, workflow, jobs, routed, unpriced, estimated, estimated_cost_usd, saved_usd, routing_cost_usd]
            properties: &ciWorkflowRow
              repository: {type: string}
              workflow_path: {type: string, description: "Null where no decision or `workflow_run` event gave it.", nullable: true}
              workflow: {type: string, description: "The workflow's name, at least where its path is null.", nullable: true}
              <<: *ciFigures
        by_job:
          type: array
          description: The 50 most expensive.
          items:
            type: object
            additionalProperties: false
            required: [repository, workflow_path, workflow, job, jobs, routed, unpriced, estimated, estimated_cost_usd, saved_usd, routing_cost_usd]
            properties:
              job: {type: string}
              <<: *ciWorkflowRow
        series: {type: array, items: {$ref: "#/components/schemas/Point"}}
        trend: {type: array, items: {$ref: "#/components/schemas/CITrendPoint"}, description: One for each bucket of `series`.}
        purged_before: {type: string, format: date-time, description: "Only if the period begins in time that retention has purged. `by_repository`, `by_workflow` and `by_job` then cover only the time since. The rest is whole, with null for a percentile that would take in purged time."}
