paths:
  /api/v1/webhooks/e2b/{tenant_id}:
    post:
      operationId: receiveE2BEvent
      tags: [Sandboxes]
      summary: Take a delivery from E2B
      description: "The answer comes once the delivery is stored. A wrong or missing signature gets 401, as does a feed that is not set up."
      security: []
      parameters:
        - {name: tenant_id, in: path, required: true, schema: {type: string}}
        - {name: e2b-signature, in: header, description: "The SHA-256 of the secret and then the body, in base64.", schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object}}
      responses:
        "200": {$ref: "#/components/responses/FeedReceipt"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/webhooks/daytona/{tenant_id}:
    post:
      operationId: receiveDaytonaEvent
      tags: [Sandboxes]
      summary: Take a delivery from Daytona
      description: "The answer comes once the delivery is stored. A wrong or missing signature gets 401, as does a feed that is not set up."
      security: []
      parameters:
        - {name: tenant_id, in: path, required: true, schema: {type: string}}
        - {name: svix-id, in: header, description: "Or `webhook-id`.", schema: {type: string}}
        - {name: svix-timestamp, in: header, description: "Or `webhook-timestamp`. It must be within 5 minutes of the server's time.", schema: {type: string}}
        - {name: svix-signature, in: header, description: "Or `webhook-signature`.", schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object}}
      responses:
        "200": {$ref: "#/components/responses/FeedReceipt"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/webhooks/vercel/{tenant_id}:
    post:
      operationId: receiveVercelEvent
      tags: [Sandboxes]
      summary: Take a delivery from Vercel
      description: "The answer comes once the delivery is stored. A wrong or missing signature gets 401, as does a feed that is not set up."
      security: []
      parameters:
        - {name: tenant_id, in: path, required: true, schema: {type: string}}
        - {name: x-vercel-signature, in: header, description: "The HMAC-SHA1 of the body, in hex.", schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object}}
      responses:
        "200": {$ref: "#/components/responses/FeedReceipt"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/sandboxes/autopilot/feeds:
    get:
      operationId: listFeeds
      tags: [Sandboxes]
      summary: See how each provider's feed is doing
      description: "Needs `focus:read`. It never shows a secret."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      responses:
        "200": {$ref: "#/components/responses/Feeds"}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: setFeedSecret
      tags: [Sandboxes]
      summary: Set up a provider's feed, or replace its secret
      description: "Needs `settings:write`. It is audited, without the secret."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [provider, secret]
              properties:
                provider: {type: string, description: "`e2b`, `daytona` or `vercel`."}
                secret: {type: string, description: "The webhook's signing secret, not an API key. Spaces around it are dropped."}
      responses:
        "200":
          description: The feed.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data: {$ref: "#/components/schemas/Feed"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: removeFeed
      tags: [Sandboxes]
      summary: Turn a provider's feed off
      description: "Needs `settings:write`. Its sandboxes stay, and its failures go. The provider may be sent as a JSON body instead."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {name: provider, in: query, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Feeds"}
        default: {$ref: "#/components/responses/Failure"}
components:
  responses:
    FeedReceipt:
      description: The delivery is stored, even if it could not be read.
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
                required: [recorded, problems]
                properties:
                  recorded: {type: boolean, description: False if it held no event that matters to billing.}
                  problems: {type: array, items: {type: string}, description: What could not be read.}
    Feeds:
      description: Every provider's feed, set up or not.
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
                required: [feeds]
                properties:
                  feeds: {type: array, items: {$ref: "#/components/schemas/Feed"}}
  schemas:
    Feed:
      type: object
      additionalProperties: false
      required: [provider, webhook_url, has_secret, last_delivery_at, last_failure_at]
      properties:
        provider: {type: string, enum: [e2b, daytona, vercel]}
        webhook_url: {type: string}
        has_secret: {type: boolean}
        last_delivery_at: {type: string, format: date-time, nullable: true, description: "With the current secret, and correct to the minute."}
        last_failure_at: {type: string, format: date-time, nullable: true}
        failures:
          type: array
          description: "Only with `settings:write`. Newest first: the last rejected delivery, and the last 20 that could not be read in full."
          items:
            type: object
            additionalProperties: false
            required: [at, cause, rejected, body, truncated]
            properties:
              at: {type: string, format: date-time}
              cause: {type: string}
              rejected: {type: boolean, description: "It failed authentication, so its body was not kept."}
              body: {type: string}
              truncated: {type: boolean, description: The body was cut to 16 KiB.}
