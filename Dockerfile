# Three images: `web` (the default; complete by itself, with SQLite and pip's PoCL), `worker` (adds Debian's
# compilers, AMD's and Intel's among them, and NVIDIA's ptxas) and `gpu-worker` (for the NVIDIA container runtime,
# which mounts the driver).
FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY pyproject.toml hatch_build.py constraints.txt README.md ./
COPY app app
COPY worker worker
COPY migrations migrations
RUN python -m venv /opt/cltriage \
    && /opt/cltriage/bin/pip install --no-cache-dir --constraint constraints.txt ".[postgres,celery]"

FROM python:3.11-slim-bookworm AS base
RUN useradd --uid 10001 --create-home cltriage && install -d -o cltriage -g cltriage /data
COPY --from=build /opt/cltriage /opt/cltriage
# Compilers can read much of /usr, so data must lie elsewhere.
ENV PATH=/opt/cltriage/bin:$PATH CLTRIAGE_DATA_DIR=/data PYTHONUNBUFFERED=1
WORKDIR /home/cltriage

FROM base AS worker
COPY scripts/install-compilers /tmp/install-compilers
RUN /tmp/install-compilers && rm -rf /tmp/install-compilers /var/lib/apt/lists/*
USER 10001
CMD ["cltriage", "worker"]

FROM base AS gpu-worker
RUN mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001
CMD ["cltriage", "worker"]

FROM base AS web
USER 10001
VOLUME /data
EXPOSE 8000
CMD ["cltriage", "serve", "--host", "0.0.0.0", "--port", "8000"]
