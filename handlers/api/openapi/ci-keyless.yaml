paths:
  /api/v1/ci/github-actions/token:
    post:
      operationId: exchangeWorkflowToken
      tags: [CI]
      summary: Exchange a workflow's OIDC token for a short-lived key
      description: >-
        The key can call `POST /api/v1/tenant/ci/route` for the token's repository, and nothing else. It acts in the organization
        that holds the token's `repository_owner_id`. A token that is forged, expired, or of another issuer or audience gets 401.
        403 means that no organization holds the owner or that the server has no `--public-url`, and 503 that the issuer's keys
        could not be fetched.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [token]
              properties:
                token: {type: string, description: "GitHub's OIDC token for the job. Its audience must be the server's `--public-url`."}
      responses:
        "200":
          description: The key.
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
                    required: [token, repository, expires_at]
                    properties:
                      token: {type: string, description: Send it as `X-API-Key`.}
                      repository: {type: string, example: acme/api}
                      expires_at: {type: string, format: date-time}
        default: {$ref: "#/components/responses/Failure"}
components:
  schemas:
    CIKeyless:
      type: object
      description: Whether the organization's workflows can route with no key.
      additionalProperties: false
      required: [available, state, message, fix]
      properties:
        available: {type: boolean}
        state:
          type: string
          enum: [available, no_public_url, not_connected, checking, imports_only, held_by_another_organization, connection_broken]
        message: {type: string}
        fix: {type: string, nullable: true}
