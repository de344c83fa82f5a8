paths:
  /api/v1/tenant/ci/autopilot/github/connection:
    get:
      operationId: getCIConnection
      tags: [CI]
      summary: The connection to GitHub, and how far its import has got
      description: "Needs `focus:read`. It never returns a secret."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      responses:
        "200": {$ref: "#/components/responses/CIConnection"}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: connectCIByToken
      tags: [CI]
      summary: Connect to GitHub with a token, and import the last 90 days
      description: >-
        Needs `settings:write`. It replaces any connection. A token that GitHub refuses gets 400, and 503 means that
        GitHub could not be asked. A token whose user is or administers the owner gets 409 if another organization holds that
        owner. None of these changes anything.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [owner, token]
              properties:
                owner: {type: string, description: "An organization or a personal account: its name, or the address of its page."}
                token: {type: string, description: "It needs read access to Actions. Contents and the organization's Administration and Members are optional."}
      responses:
        "200": {$ref: "#/components/responses/CIConnection"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: disconnectCI
      tags: [CI]
      summary: Forget the token or the App
      description: Needs `settings:write`. Imported jobs stay.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      responses:
        "200": {$ref: "#/components/responses/CIConnection"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/ci/autopilot/github/connection/retry:
    post:
      operationId: retryCIConnection
      tags: [CI]
      summary: List the repositories again, and ask again for whatever could not be read
      description: Needs `settings:write`. A rate limit is still waited out. It answers 404 if nothing is connected.
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      responses:
        "200": {$ref: "#/components/responses/CIConnection"}
        default: {$ref: "#/components/responses/Failure"}
components:
  responses:
    CIConnection:
      description: The connection.
      content:
        application/json:
          schema:
            type: object
            required: [status, data]
            properties:
              status: {$ref: "#/components/schemas/Success"}
              data: {$ref: "#/components/schemas/CIConnection"}
  schemas:
    CIConnection:
      type: object
      additionalProperties: false
      required: [connected, api_url, method, owner, owner_id, app, pending_app, connected_at, connected_by, import, keyless]
      properties:
        connected: {type: boolean}
        api_url: {type: string, nullable: true, description: "The server's `--github-api-url`."}
        method: {type: string, nullable: true, description: "`token` or `app`."}
        owner: {type: string, nullable: true}
        owner_id: {type: integer, format: int64, nullable: true}
        app: {$ref: "#/components/schemas/CIGitHubApp"}
        pending_app: {$ref: "#/components/schemas/CIGitHubApp"}
        connected_at: {type: string, format: date-time, nullable: true}
        connected_by: {type: string, nullable: true}
        import: {$ref: "#/components/schemas/CIImport"}
        keyless: {$ref: "#/components/schemas/CIKeyless"}
    CIGitHubApp:
      type: object
      nullable: true
      additionalProperties: false
      required: [id, slug, html_url, owner, access, webhook, installation_id]
      properties:
        id: {type: integer, format: int64}
        slug: {type: string}
        html_url: {type: string}
        owner:
          type: object
          additionalProperties: false
          properties:
            id: {type: integer, format: int64}
            login: {type: string}
            organization: {type: boolean}
        access: {type: string, enum: [read, write]}
        webhook: {type: boolean, description: "False if GitHub could not reach the server when the App was created."}
        installation_id: {type: integer, format: int64, description: "0 for a pending App, which is created but not yet installed."}
    CIImport:
      type: object
      nullable: true
      additionalProperties: false
      required: [state, repositories_done, repositories, jobs, message, since, reached_at, checked_at, problem, resume_at, repositories_skipped, skipped, notices]
      properties:
        state:
          type: string
          enum: [running, waiting, done, failed]
          description: "`waiting` ends by itself. `failed` needs the problem's fix. New runs are still polled for when it is `done`."
        repositories_done: {type: integer, description: Skipped ones are included.}
        repositories: {type: integer}
        jobs: {type: integer, format: int64, description: "The jobs that have been read from GitHub, each once, skipped ones and re-runs' copies included."}
        message: {type: string}
        since: {type: string, format: date-time, description: The start of the imported period.}
        reached_at: {type: string, format: date-time, nullable: true, description: "How far back every repository has been read, while the import is under way."}
        checked_at: {type: string, format: date-time, nullable: true}
        problem: {$ref: "#/components/schemas/CIConnectionProblem"}
        resume_at: {type: string, format: date-time, nullable: true}
        repositories_skipped: {type: integer}
        skipped:
          type: array
          description: The first 50 repositories that could not be read, or not all of them.
          items:
            type: object
            additionalProperties: false
            required: [repository, problem]
            properties:
              repository: {type: string}
              problem: {$ref: "#/components/schemas/CIConnectionProblem"}
        notices:
          type: array
          description: Optional things that could not be read.
          items: {$ref: "#/components/schemas/CIConnectionProblem"}
    CIConnectionProblem:
      type: object
      nullable: true
      additionalProperties: false
      required: [kind, message]
      properties:
        kind:
          type: string
          enum:
            [rate_limited, unreachable, token_refused, token_expired, app_refused, installation_removed, installation_suspended, missing_permission,
             sso_required, not_found, api_url_changed, no_repositories, runners_unreadable, workflow_files_unreadable, app_denied,
             only_public_repositories, missing_scope, sso_partial, repositories_gone]
        message: {type: string}
        fix: {type: string}
