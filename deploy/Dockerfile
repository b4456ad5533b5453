# From the repository's root: docker build -f deploy/Dockerfile -t opposition .
# Add `--target with-compilers` for workers that build engines from git.
ARG RUST_IMAGE=rust:1.95-bookworm
ARG BASE_IMAGE=debian:bookworm-slim

FROM $RUST_IMAGE AS build
WORKDIR /source
COPY . .
# Containers use a PostgreSQL server, so the embedded database is left out.
RUN cargo build --locked --profile dist --bin opposition --package opposition --no-default-features --features coordinator

# Workers need /bin/sh, and a coordinator with --tls-cert is checked against the system's certificates.
# A coordinator reads its projects with git, and ssh refuses a user without an entry in /etc/passwd.
FROM $BASE_IMAGE AS base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 opposition \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/opposition --no-create-home opposition \
    && install -d -o 10001 -g 10001 /var/lib/opposition
COPY --from=build /source/target/dist/opposition /usr/local/bin/
ENV OPPOSITION_DATA_DIR=/var/lib/opposition HOME=/var/lib/opposition
EXPOSE 7171 7172
ENTRYPOINT ["opposition"]

# For workers that build engines in C, C++ or Rust from git.
FROM base AS with-compilers
RUN apt-get update \
    && apt-get install --yes --no-install-recommends clang curl g++ git-lfs libclang-rt-dev lld llvm make \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /usr/local/rustup /usr/local/rustup
COPY --from=build /usr/local/cargo/bin /usr/local/cargo/bin
ENV RUSTUP_HOME=/usr/local/rustup PATH=/usr/local/cargo/bin:$PATH
USER 10001:10001

# The last target is the default.
FROM base AS slim
USER 10001:10001
