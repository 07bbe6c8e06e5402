FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --profile dist --locked

FROM debian:bookworm-slim
RUN useradd --system --create-home --home-dir /var/lib/menagerie menagerie
COPY --from=build /source/target/dist/menagerie /usr/local/bin/
USER menagerie
ENV MENAGERIE_DATA_DIR=/var/lib/menagerie
VOLUME /var/lib/menagerie
ENTRYPOINT ["menagerie"]
CMD ["serve"]
