paths:
  /api/v1/tenant/ci/autopilot/opportunities:
    get:
      operationId: getCIOpportunities
      tags: [CI]
      summary: What routing would have saved in a period, and what was wasted
      description: "Needs `focus:read`. It works whether or not anything is routed. The parts overlap, so they cannot be added up."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/From"}
        - {$ref: "#/components/parameters/To"}
        - {$ref: "#/components/parameters/Zone"}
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
                  data: {$ref: "#/components/schemas/CIOpportunities"}
        default: {$ref: "#/components/responses/Failure"}
components:
  schemas:
    CIOpportunities:
      type: object
      additionalProperties: false
      required: [from, to, estimated_cost_usd, unpriced, estimated, potential_saving_usd, workflows, waste, flaky_usd, flaky]
      properties:
        from: {type: string, format: date-time}
        to: {type: string, format: date-time}
        estimated_cost_usd: {type: number, description: "What the period's jobs cost, as in the report."}
        unpriced: {type: integer, description: "Jobs on a runner with no price, which are in no amount here."}
        estimated: {type: integer, description: "Jobs whose end has not been reported, which are in no saving or loss."}
        potential_saving_usd: {type: number, description: The sum over the workflows whose saving is above zero.}
        workflows: {type: array, items: {$ref: "#/components/schemas/CIWorkflowSaving"}, description: The largest saving first.}
        waste:
          type: object
          additionalProperties: false
          required: [failed_usd, failed_jobs, cancelled_usd, cancelled_jobs, rerun_usd, rerun_jobs, rounding_usd, rounding_jobs]
          properties:
            failed_usd: {type: number}
            failed_jobs: {$ref: "#/components/schemas/CICauses"}
            cancelled_usd: {type: number}
            cancelled_jobs: {$ref: "#/components/schemas/CICauses"}
            rerun_usd: {type: number, description: Later attempts that passed.}
            rerun_jobs: {$ref: "#/components/schemas/CICauses"}
            rounding_usd: {type: number, description: "Time that was billed and not used, over all jobs."}
            rounding_jobs: {$ref: "#/components/schemas/CICauses"}
        flaky_usd: {type: number, description: What the failures cost that were followed by a pass on the same commit.}
        flaky: {$ref: "#/components/schemas/CICauses"}
        first_estimate: {$ref: "#/components/schemas/CIFirstEstimate"}
    CIFirstEstimate:
      type: object
      description: >-
        Only for an organization that has GitHub's usage report and no job. It covers the period's dates as UTC days, or with no
        period the report's last 31 days. It leaves out the routing jobs' cost and other providers' rounding.
      additionalProperties: false
      required: [first_day, last_day, gross_usd, billed_usd, potential_saving_usd, workflows]
      properties:
        first_day: {type: string, format: date, nullable: true}
        last_day: {type: string, format: date, nullable: true}
        gross_usd: {type: number, description: Before discounts and included minutes.}
        billed_usd: {type: number, nullable: true, description: Null if the report has no amounts.}
        potential_saving_usd: {type: number}
        workflows:
          type: array
          description: The largest saving first.
          items:
            type: object
            additionalProperties: false
            required: [repository, workflow_path, gross_usd, potential_saving_usd, skus]
            properties:
              repository: {type: string, nullable: true}
              workflow_path: {type: string, nullable: true}
              gross_usd: {type: number}
              potential_saving_usd: {type: number}
              skus:
                type: array
                items:
                  type: object
                  additionalProperties: false
                  required: [sku, minutes, gross_usd, to, provider, saving_usd]
                  properties:
                    sku: {type: string}
                    minutes: {type: number}
                    gross_usd: {type: number}
                    to: {type: string, nullable: true, description: "The cheapest runner that fits, or null if there is no saving."}
                    provider: {type: string, nullable: true}
                    saving_usd: {type: number, description: On the share of these minutes that was billed.}
    CIWorkflowSaving:
      type: object
      additionalProperties: false
      required: [repository, workflow_path, workflow, jobs, unpriced, estimated_cost_usd, potential_saving_usd, runs, added_routing_cost_usd, provider, break_even_slowdown_percent, already_routed, moves, stays]
      properties:
        repository: {type: string}
        workflow_path: {type: string, nullable: true}
        workflow: {type: string, nullable: true, description: "The workflow's name, where its path is null."}
        jobs: {type: integer}
        unpriced: {type: integer}
        estimated_cost_usd: {type: number}
        potential_saving_usd: {type: number, description: "The savings of `moves`, less `added_routing_cost_usd`. It can be negative."}
        runs: {type: integer, description: The runs that the saving is over.}
        added_routing_cost_usd: {type: number}
        provider: {type: string, nullable: true, description: The one that gives most of the saving.}
        break_even_slowdown_percent:
          type: integer
          nullable: true
          description: "How much slower the moved jobs could be with some saving left. Null if there is no saving, or if no slowdown would end it."
        already_routed: {type: boolean, description: The saving is then what more its routed runs could have saved.}
        moves:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [job, from, to, provider, connected, jobs, saving_usd]
            properties:
              job: {type: string}
              from: {type: string}
              to: {type: string}
              provider: {type: string}
              connected: {type: boolean, description: Whether routing may already use the runner.}
              jobs: {type: integer}
              saving_usd: {type: number}
        stays:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [job, runner, reason, jobs, estimated_cost_usd]
            properties:
              job: {type: string}
              runner: {type: string}
              reason: {type: string, enum: [pinned, restricted, unpriced, free, fixed_runner, unknown_image, no_cheaper_runner]}
              jobs: {type: integer}
              estimated_cost_usd: {type: number}
    CICauses:
      type: array
      description: The 50 jobs that lost the most.
      items:
        type: object
        additionalProperties: false
        required: [repository, workflow_path, workflow, job, count, jobs, unpriced, cost_usd]
        properties:
          repository: {type: string}
          workflow_path: {type: string, nullable: true}
          workflow: {type: string, nullable: true}
          job: {type: string}
          count: {type: integer, description: How many of its runs lost something in this way.}
          jobs: {type: integer, description: How many times it ran.}
          unpriced: {type: integer, description: How many of those have no price.}
          cost_usd: {type: number}
