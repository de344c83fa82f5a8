openapi: 3.0.3
info:
  title: AutoPilot
  version: "1"
  license: {name: Apache-2.0}
  description: |
    Picks the provider for AI sandboxes and the runner for GitHub Actions jobs, and reports what they cost.

    A body is read as JSON whatever its Content-Type, and may be sent with `Content-Encoding: gzip`, except to a webhook.
    Money is US dollars. Times in answers are RFC 3339; those in requests may also be Unix times, or as common languages print them.
    Every route under `/api/v1/tenant` takes `org` in its query, which means the same as the `X-CostGraph-Tenant-ID` header.
    Retry on 429 and 5xx; any other failure will recur until the request is changed.
security:
  - apiKey: []
  - bearerKey: []
  - signIn: []
paths:
  /healthz:
    get:
      operationId: getHealth
      tags: [Server]
      summary: Whether the process is serving
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data:
                    type: object
                    properties:
                      healthy: {type: boolean}
  /readyz:
    get:
      operationId: getReadiness
      tags: [Server]
      summary: Whether the database takes writes
      description: 503 if it does not within 2 seconds, or if this server lacks the key to its secrets. Sandbox routing goes on meanwhile.
      security: []
      responses:
        "200":
          description: It does.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data:
                    type: object
                    properties:
                      ready: {type: boolean}
        default: {$ref: "#/components/responses/Failure"}
  /api/openapi.yaml:
    get:
      operationId: getOpenAPI
      tags: [Server]
      summary: This description
      security: []
      responses:
        "200":
          description: An OpenAPI 3.0 document.
          content:
            application/yaml:
              schema: {type: object}
  /login:
    post:
      operationId: signIn
      tags: [Server]
      summary: Sign in, for calls that a key may not make
      security: []
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [email, password]
              properties:
                email: {type: string}
                password: {type: string, format: password}
      responses:
        "303": {description: Signed in. The answer sets the `autopilot` cookie.}
        "401": {description: The email and password match no account.}
        "429": {description: Too many wrong passwords came from this address.}
  /api/v1/tenant:
    get:
      operationId: getTenant
      tags: [Server]
      summary: The caller's organization
      description: Any API key or sign-in may ask.
      parameters:
        - $ref: "#/components/parameters/Tenant"
      responses:
        "200":
          description: The organization.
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
                    required: [id, name, time_zone]
                    properties:
                      id: {type: string, format: uuid}
                      name: {type: string}
                      time_zone: {type: string, example: Europe/Berlin}
        default: {$ref: "#/components/responses/Failure"}
components:
  securitySchemes:
    apiKey:
      type: apiKey
      in: header
      name: X-API-Key
      description: >-
        An API key, with any of the scopes `sandbox:route`, `ci:route`, `focus:read`, `settings:write` and `audit:read`. Or a workflow's key from
        `POST /api/v1/ci/github-actions/token`, which only routes its repository's jobs.
    bearerKey:
      type: http
      scheme: bearer
      description: The same key. It is ignored if the request has an X-API-Key, as is a token that does not begin with `ap_`.
    signIn:
      type: apiKey
      in: cookie
      name: autopilot
      description: From `POST /login`. Under a public path its name ends with that path, with dots for slashes. An admin or owner has every scope, and a member all but `settings:write` and `audit:read`.
  parameters:
    Tenant:
      name: X-CostGraph-Tenant-ID
      in: header
      description: The organization to act in. One that the caller is not in gets 403.
      schema: {type: string}
    From:
      name: from
      in: query
      description: The period's start, included. A date or a time; by default 30 days before its end.
      schema: {type: string}
    To:
      name: to
      in: query
      description: The period's end. A date is included and a time is not; by default the end of today. A period covers at most 5 years.
      schema: {type: string}
    Zone:
      name: tz
      in: query
      description: The IANA time zone in which dates are read and buckets cut; by default the organization's.
      schema: {type: string}
    Limit:
      name: limit
      in: query
      schema: {type: integer, minimum: 1, maximum: 1000, default: 50}
    Cursor:
      name: cursor
      in: query
      description: The `next_cursor` of the page before.
      schema: {type: string}
  schemas:
    Success:
      type: string
      enum: [success]
  responses:
    Failure:
      description: |
        400 `invalid`, 401 `unauthenticated`, 403 `forbidden`, 404 `not_found`, 409 `conflict`, 413 `too_large`,
        429 `rate_limited`, 500 `internal` or 503 `unavailable`.
      headers:
        Retry-After:
          description: With 429 and 503, the seconds to wait before trying again.
          schema: {type: integer}
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [status, code, message]
            properties:
              status: {type: string, enum: [error]}
              code:
                type: string
                enum: [invalid, unauthenticated, forbidden, not_found, conflict, too_large, rate_limited, internal, unavailable]
              message: {type: string, description: What is wrong and how to put it right.}
