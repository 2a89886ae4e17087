ARG BASE_IMAGE=python:3.14-slim

FROM ${BASE_IMAGE} AS build
RUN python -m venv /opt/pricefit
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY app app
COPY pricefit pricefit
RUN /opt/pricefit/bin/pip install --no-cache-dir --only-binary :all: --constraint constraints.txt '.[postgres]'

FROM ${BASE_IMAGE}
# A new volume takes its owner from this folder, so the service can write to it.
RUN useradd --uid 10001 --no-create-home pricefit \
    && install -d -o pricefit -g pricefit /data/models_store
COPY --from=build /opt/pricefit /opt/pricefit
ENV PATH=/opt/pricefit/bin:/usr/local/bin:/usr/bin:/bin
USER 10001
WORKDIR /data
VOLUME /data/models_store
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
CMD ["pricefit", "serve", "--host", "0.0.0.0", "--example"]
