# A worker for `gdlabs grade`. It contains no solution and no course file.
ARG PYTHON=3.11
FROM docker.io/library/python:${PYTHON}-slim

COPY requirements.txt constraints.txt /gdlabs/
RUN pip install --no-cache-dir -r /gdlabs/requirements.txt -c /gdlabs/constraints.txt
COPY lab-requirements.txt course-requirements.txt /gdlabs/
# Matplotlib lists the fonts now, not on every start.
RUN pip install --no-cache-dir -r /gdlabs/requirements.txt \
        -r /gdlabs/lab-requirements.txt -r /gdlabs/course-requirements.txt \
    && python -c "import matplotlib.pyplot, pyseccomp"

COPY autograder /gdlabs/autograder
COPY gdutils /gdlabs/gdutils
RUN python -m compileall -q /gdlabs && chmod -R go+rX,go-w /gdlabs

# Student code runs as a separate user, which must have no writable directory that outlives a
# submission. The engine recreates those in /dev for each container.
RUN chmod go-w /tmp /var/tmp /run/lock
WORKDIR /gdlabs
ENTRYPOINT ["sh", "-c", "find /dev -type d -perm -o+w -exec chmod go-w {} + && exec python -m autograder.worker.container_main"]
