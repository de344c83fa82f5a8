paths:
  /api/v1/tenant/alerts:
    get:
      operationId: listAlerts
      tags: [Alerts]
      summary: What was raised, newest first, and how each delivery went
      description: "Needs `focus:read`."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {name: type, in: query, schema: {$ref: "#/components/schemas/AlertType"}}
        - {name: status, in: query, schema: {type: string, enum: [open, closed]}}
        - {$ref: "#/components/parameters/Limit"}
        - {$ref: "#/components/parameters/Cursor"}
      responses:
        "200":
          description: A page of alerts.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data: {$ref: "#/components/schemas/AlertPage"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/alerts/destinations:
    get:
      operationId: listAlertDestinations
      tags: [Alerts]
      summary: Where alerts are sent
      description: "Needs `settings:write`."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      responses:
        "200":
          description: Every destination.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data: {$ref: "#/components/schemas/AlertDestinations"}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: putAlertDestination
      tags: [Alerts]
      summary: Add a destination, or replace the one with its name
      description: "Needs `settings:write`. An organization can have 20."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/AlertDestinationInput"}
      responses:
        "200":
          description: The destination as it was saved.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data: {$ref: "#/components/schemas/SavedAlertDestination"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteAlertDestination
      tags: [Alerts]
      summary: Remove a destination, and cancel what has not reached it
      description: "Needs `settings:write`. Answers 404 if there is none of that name."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {name: name, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          description: Done.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data: {$ref: "#/components/schemas/DeletedAlertDestination"}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tenant/alerts/destinations/test:
    post:
      operationId: testAlertDestination
      tags: [Alerts]
      summary: Send a test message, once
      description: "Needs `settings:write`. Answers 429 while the receiver has asked for a pause."
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/AlertDestinationName"}
      responses:
        "200":
          description: How it went, whether or not it arrived.
          content:
            application/json:
              schema:
                type: object
                required: [status, data]
                properties:
                  status: {$ref: "#/components/schemas/Success"}
                  data: {$ref: "#/components/schemas/AlertDelivery"}
        default: {$ref: "#/components/responses/Failure"}
components:
  schemas:
    AlertType:
      type: string
      enum: [budget.warning, budget.exceeded, spend.spike, sandbox.forgotten, source.silent, provider.trouble, ci.rescue, key.expiring]
    AlertPage:
      type: object
      additionalProperties: false
      required: [alerts, next_cursor]
      properties:
        alerts: {type: array, items: {$ref: "#/components/schemas/Alert"}}
        next_cursor: {type: string, nullable: true}
    Alert:
      type: object
      additionalProperties: false
      required: [id, type, status, title, text, cost_usd, url, data, raised_at, open_until, deliveries]
      properties:
        id: {type: string}
        type: {$ref: "#/components/schemas/AlertType"}
        status: {type: string, enum: [open, closed], description: A budget's warning closes once the budget is exceeded.}
        title: {type: string}
        text: {type: string}
        cost_usd: {type: number, description: As it was when the alert was raised.}
        url: {type: string, description: The page with the rows behind it.}
        data: {type: object, description: Its fields depend on the type.}
        raised_at: {type: string, format: date-time}
        open_until: {type: string, format: date-time}
        deliveries: {type: array, items: {$ref: "#/components/schemas/AlertDelivery"}}
    AlertDelivery:
      type: object
      additionalProperties: false
      required: [destination, webhook_id, digest, status, attempts, last_attempt_at, next_attempt_at, http_status, error]
      properties:
        destination: {type: string, description: Its name.}
        webhook_id: {type: string, nullable: true, description: Null until the alert has been put in a message.}
        digest: {type: boolean}
        status: {type: string, enum: [pending, delivered, failed, canceled]}
        attempts: {type: integer}
        last_attempt_at: {type: string, format: date-time, nullable: true}
        next_attempt_at: {type: string, format: date-time, nullable: true}
        http_status: {type: integer, nullable: true}
        error: {type: string, nullable: true, description: Why the last attempt failed.}
    AlertDestinations:
      type: object
      additionalProperties: false
      required: [destinations]
      properties:
        destinations: {type: array, items: {$ref: "#/components/schemas/AlertDestination"}}
    AlertDestination:
      type: object
      additionalProperties: false
      required: [name, kind, host, types]
      properties:
        name: {type: string}
        kind: {type: string, enum: [slack, webhook]}
        host: {type: string, description: All that is ever shown of the URL.}
        types: {type: array, items: {$ref: "#/components/schemas/AlertType"}}
    SavedAlertDestination:
      type: object
      additionalProperties: false
      required: [name, kind, host, types]
      properties:
        name: {type: string}
        kind: {type: string, enum: [slack, webhook]}
        host: {type: string, description: All that is ever shown of the URL.}
        types: {type: array, items: {$ref: "#/components/schemas/AlertType"}}
        secret: {type: string, description: "A webhook's signing secret, only in the answer to the call that made it."}
    AlertDestinationInput:
      type: object
      additionalProperties: false
      required: [name, kind]
      properties:
        name: {type: string}
        kind: {type: string, description: "`slack` or `webhook`."}
        url: {type: string, description: Needed for a new destination. One that exists keeps its own if this is left out.}
        types: {type: array, nullable: true, items: {type: string}, description: The types of alert that it gets. None means all.}
        replace_secret: {type: boolean, description: Gives a webhook a new secret.}
    AlertDestinationName:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string}
    DeletedAlertDestination:
      type: object
      additionalProperties: false
      required: [deleted]
      properties:
        deleted: {type: boolean}
