# Any image whose `python` is 3.11 or later, with venv and glibc, will do.
ARG BASE=python:3.13-slim-bookworm

FROM ${BASE} AS build
ENV PATH=/opt/ebbnote/bin:$PATH PIP_NO_CACHE_DIR=1 HF_HOME=/opt/models
WORKDIR /src
# The libraries first, so that a change to the code does not fetch them again.
COPY requirements.txt ./
RUN python -m venv /opt/ebbnote && pip install --requirement requirements.txt
COPY pyproject.toml README.md ./
COPY app app
RUN pip install '.[postgres]'
# A host that wipes its disk would otherwise download and optimize the model at every start.
RUN python -m ebbnote.embedding.model

FROM ${BASE}
# The id is fixed, so that a volume stays writable from one image to the next.
RUN useradd --uid 1000 --user-group --create-home ebbnote && install --directory --owner 1000 --group 1000 /data
COPY --from=build /opt/ebbnote /opt/ebbnote
COPY --from=build --chown=1000:1000 /opt/models /opt/models
ENV PATH=/opt/ebbnote/bin:$PATH HF_HOME=/opt/models EBBNOTE_PATH=/data/memory.json
USER 1000:1000
WORKDIR /data
VOLUME /data
EXPOSE 8000
# With no shell in between, SIGTERM reaches the server, which then finishes its requests.
CMD ["ebbnote", "serve", "--host", "0.0.0.0"]
