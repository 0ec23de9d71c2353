# From the top of the checkout: docker build -f deploy/Dockerfile -t dayshift .
FROM python:3.11-slim AS build
COPY . /src
RUN python -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --constraint /src/constraints.txt /src

FROM python:3.11-slim
# tini reaps what MCP servers and git leave behind.
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap fonts-wqy-microhei git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/dayshift dayshift
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH
USER 10001:10001
WORKDIR /var/lib/dayshift
EXPOSE 3000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 3000); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["tini", "--", "dayshift"]
CMD ["serve"]
