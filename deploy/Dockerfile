# From the repository's root: docker build -f deploy/Dockerfile -t opposition .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
# Containers use a PostgreSQL server, so the embedded database is left out.
RUN cargo build --locked --release --package opposition --no-default-features --features coordinator \
    && strip target/release/opposition

# Workers need /bin/sh. For engines that are built from git, add git, make and their compiler.
FROM debian:bookworm-slim
COPY --from=build /source/target/release/opposition /usr/local/bin/
RUN install -d -o 10001 -g 10001 /var/lib/opposition
USER 10001:10001
ENV OPPOSITION_DATA_DIR=/var/lib/opposition
EXPOSE 7171 7172
ENTRYPOINT ["opposition"]
