openapi: 3.1.0
info: {title: The sample company's servers and services, version: "1"}
paths:
  /servers:
    get:
      operationId: listServers
      summary: Every web server, with its version and its share of failed requests
      responses:
        "200":
          description: The servers
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Server"}}}}
  /servers/{name}:
    get:
      operationId: getServer
      summary: One web server
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: The server
          content: {application/json: {schema: {$ref: "#/components/schemas/Server"}}}
  /servers/{name}/deploy:
    post:
      operationId: deploy
      summary: Deploy a version
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [version], properties: {version: {type: string}}}
      responses:
        "200":
          description: What it runs now, and what it ran before
          content:
            application/json:
              schema:
                type: object
                properties: {name: {type: string}, version: {type: string}, previous: {type: string}}
  /deploys:
    get:
      operationId: listDeploys
      summary: Every deploy to a web server, oldest first
      responses:
        "200":
          description: The deploys
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  properties:
                    name: {type: string}
                    version: {type: string}
                    previous: {type: string}
                    at: {type: string, format: date-time}
  /services/{name}:
    get:
      operationId: getService
      summary: Whether a service is healthy
      parameters: [{name: name, in: path, required: true, schema: {type: string, enum: [api, worker]}}]
      responses:
        "200":
          description: Its health
          content:
            application/json:
              schema: {type: object, properties: {name: {type: string}, healthy: {type: boolean}}}
  /services/{name}/restart:
    post:
      operationId: restart
      summary: Restart a service
      parameters: [{name: name, in: path, required: true, schema: {type: string, enum: [api, worker]}}]
      responses:
        "200":
          description: The job that restarts it
          content:
            application/json:
              schema: {type: object, properties: {job: {type: integer}, service: {type: string}}}
components:
  schemas:
    Server:
      type: object
      properties: {name: {type: string}, version: {type: string}, error_rate: {type: number}}
