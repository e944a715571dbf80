"""The durable queue: the only module that knows DBOS.

Each request passes through two short workflows. `receive` admits it, and is never stuck behind a
run. `work` carries it out, once the ledger says that it is its pull request's turn. Both are safe
to repeat and keep no checkpoints, so a new release can take over an old one's workflows.
"""

from collections.abc import Callable
from contextvars import Context
from datetime import datetime

from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID

from bot.pulls.request import STORED_REQUEST, Request
from bot.service.database import database_url
from bot.service.ledger import Job, job_id
from bot.settings import Settings

# Stored with every workflow. By default it follows the code, and an upgrade would strand them.
_APPLICATION_VERSION = "1"
_INTAKE, _WORK = "intake", "work"
_POLL_SECONDS = 0.25  # for other processes' jobs: this one's own wake the queue
_ADMISSIONS_AT_ONCE = 32


class Queue:
    def __init__(self, settings: Settings, worker_id: str) -> None:
        self._settings = settings
        self._is_open = False
        DBOS(
            config={
                "name": "simmer",
                "system_database_url": database_url(settings),
                "application_version": _APPLICATION_VERSION,
                "executor_id": worker_id,
                "serializer": DBOSPortableJSONSerializer(),  # the default is pickle
                "max_executor_threads": settings.concurrency + _ADMISSIONS_AT_ONCE + 8,
                "sys_db_pool_size": 8,
                "log_level": "WARNING",
            }
        )

    def open(self, receive: Callable[[Request], None], work: Callable[[str], None]) -> None:
        @DBOS.workflow(name="receive")
        def receiving(request: str) -> None:
            # In an empty context, DBOS does not record what is enqueued as a step to replay.
            Context().run(receive, STORED_REQUEST.validate_json(request))

        @DBOS.workflow(name="work", max_recovery_attempts=None)  # the ledger counts the crashes
        def working(job: str) -> None:
            Context().run(work, job)

        self._workflows = {_INTAKE: receiving, _WORK: working}
        DBOS.launch()
        for name, per_worker, per_partition in (
            (_INTAKE, _ADMISSIONS_AT_ONCE, 1),
            (_WORK, self._settings.concurrency, self._settings.repository_concurrency),
        ):
            DBOS.register_queue(
                name,
                worker_concurrency=per_worker,
                partition_concurrency=per_partition,
                polling_interval_sec=_POLL_SECONDS,
                on_conflict="always_update",
            )
        self._is_open = True

    def submit(self, request: Request) -> None:
        """Stored when this returns. The same request a second time does nothing."""
        self._enqueue(
            _INTAKE,
            f"receive:{job_id(request)}",
            request,
            STORED_REQUEST.dump_json(request).decode(),
        )

    def start(self, job: Job) -> None:
        self._enqueue(_WORK, _work_id(job), job.request, job.id)

    def has_ended(self, job: Job) -> bool:
        found = DBOS.get_workflow_status(_work_id(job))
        return found is not None and found.status not in ("ENQUEUED", "PENDING")

    def take_over(self, worker_id: str) -> None:
        DBOS.recover_workflows([worker_id])

    def forget_before(self, moment: datetime) -> None:
        old = DBOS.list_workflows(
            completed_before=moment.isoformat(), limit=1000, load_input=False, load_output=False
        )
        if old:
            DBOS.delete_workflows([workflow.workflow_id for workflow in old])

    def close(self, seconds: float) -> None:
        """Take no more work, and wait that long for what is running."""
        self._is_open = False
        DBOS.destroy(workflow_completion_timeout_sec=round(seconds))

    def _enqueue(self, queue: str, workflow_id: str, request: Request, argument: str) -> None:
        partition = str(request.repository.id)  # so that one repository cannot fill a worker
        with SetWorkflowID(workflow_id), SetEnqueueOptions(queue_partition_key=partition):
            DBOS.enqueue_workflow(queue, self._workflows[queue], argument)
        if self._is_open:
            DBOS.wake_queue(queue)


def _work_id(job: Job) -> str:
    return f"work:{job.id}:{job.handovers}"
