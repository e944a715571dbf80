BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('f75436a7-7fdc-46ef-a787-6cf3ea8697f8','1',1798232930000,1798232930000,'simmer');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('BF5D990052ABCA8016428CE9E3B8C351','intake',NULL,32,NULL,NULL,1,1,0.25,1798232930000,1798232930596,'simmer',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('22173D597FA8F3399799EF5305D508E2','work',NULL,50,NULL,NULL,1,1,0.25,1798232930000,1798232930611,'simmer',10,NULL,NULL,NULL);
CREATE TABLE simmer_heartbeats (
	worker TEXT NOT NULL, 
	beats BIGINT NOT NULL, 
	PRIMARY KEY (worker)
);
INSERT INTO "simmer_heartbeats" VALUES('87ecb66be23c4373b7fcdf4197421c75',2);
CREATE TABLE simmer_jobs (
	id TEXT NOT NULL, 
	request TEXT NOT NULL, 
	repository BIGINT NOT NULL, 
	pull TEXT NOT NULL, 
	asked_at DOUBLE NOT NULL, 
	comment BIGINT NOT NULL, 
	received_at DOUBLE NOT NULL, 
	kind TEXT NOT NULL, 
	state TEXT NOT NULL, 
	stop TEXT, 
	handovers INTEGER NOT NULL, 
	claims INTEGER NOT NULL, 
	iterations INTEGER NOT NULL, 
	starts_without_progress INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "simmer_jobs" VALUES('1000:comment-1001','{"version":1,"key":"comment-1001","kind":"comment","repository":{"id":1000,"full_name":"example/project-1","default_branch":"main"},"installation":7,"pull":1,"actor":"maintainer","at":"2026-12-25T21:08:50Z","text":"/simmer iterations=1","comment":{"id":1001,"body":"","user":{"login":"maintainer","id":245448194,"type":"User"},"created_at":"2026-12-25T21:08:50Z","updated_at":"2026-12-25T21:08:50Z","html_url":"http://127.0.0.1:40365/example/project-1/pull/1#issuecomment-1001","path":null,"line":null,"start_line":null,"in_reply_to_id":null},"run":null}',1000,'1000#1',1798232930.0,1001,1.79823293165478682517e+09,'run','done',NULL,0,1,2,1);
INSERT INTO "simmer_jobs" VALUES('1000:comment-1006','{"version":1,"key":"comment-1006","kind":"comment","repository":{"id":1000,"full_name":"example/project-1","default_branch":"main"},"installation":7,"pull":1,"actor":"maintainer","at":"2026-12-25T21:08:56Z","text":"/simmer more 2","comment":{"id":1006,"body":"","user":{"login":"maintainer","id":245448194,"type":"User"},"created_at":"2026-12-25T21:08:56Z","updated_at":"2026-12-25T21:08:56Z","html_url":"http://127.0.0.1:40365/example/project-1/pull/1#issuecomment-1006","path":null,"line":null,"start_line":null,"in_reply_to_id":null},"run":null}',1000,'1000#1',1798232936.0,1006,1.79823293665364885326e+09,'run','active',NULL,0,1,3,1);
INSERT INTO "simmer_jobs" VALUES('1000:comment-1009','{"version":1,"key":"comment-1009","kind":"comment","repository":{"id":1000,"full_name":"example/project-1","default_branch":"main"},"installation":7,"pull":1,"actor":"maintainer","at":"2026-12-25T21:08:58Z","text":"/simmer undo","comment":{"id":1009,"body":"","user":{"login":"maintainer","id":245448194,"type":"User"},"created_at":"2026-12-25T21:08:58Z","updated_at":"2026-12-25T21:08:58Z","html_url":"http://127.0.0.1:40365/example/project-1/pull/1#issuecomment-1009","path":null,"line":null,"start_line":null,"in_reply_to_id":null},"run":null}',1000,'1000#1',1798232938.0,1009,1798232938.21689,'edit','waiting',NULL,0,0,0,0);
CREATE TABLE simmer_schema (
	version INTEGER NOT NULL, 
	PRIMARY KEY (version)
);
INSERT INTO "simmer_schema" VALUES(1);
CREATE TABLE simmer_spending (
	owner TEXT NOT NULL, 
	day TEXT NOT NULL, 
	usd DOUBLE NOT NULL, 
	PRIMARY KEY (owner, day)
);
INSERT INTO "simmer_spending" VALUES('example','2026-12-25',3.59084999999999890385e-02);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('receive:1000:comment-1001','{"namedArgs":{},"positionalArgs":["{\"version\":1,\"key\":\"comment-1001\",\"kind\":\"comment\",\"repository\":{\"id\":1000,\"full_name\":\"example/project-1\",\"default_branch\":\"main\"},\"installation\":7,\"pull\":1,\"actor\":\"maintainer\",\"at\":\"2026-12-25T21:08:50Z\",\"text\":\"/simmer iterations=1\",\"comment\":{\"id\":1001,\"body\":\"\",\"user\":{\"login\":\"maintainer\",\"id\":245448194,\"type\":\"User\"},\"created_at\":\"2026-12-25T21:08:50Z\",\"updated_at\":\"2026-12-25T21:08:50Z\",\"html_url\":\"http://127.0.0.1:40365/example/project-1/pull/1#issuecomment-1001\",\"path\":null,\"line\":null,\"start_line\":null,\"in_reply_to_id\":null},\"run\":null}"]}',1798232930000);
INSERT INTO "workflow_input" VALUES('work:1000:comment-1001:0','{"namedArgs":{},"positionalArgs":["1000:comment-1001"]}',1798232931000);
INSERT INTO "workflow_input" VALUES('receive:1000:comment-1006','{"namedArgs":{},"positionalArgs":["{\"version\":1,\"key\":\"comment-1006\",\"kind\":\"comment\",\"repository\":{\"id\":1000,\"full_name\":\"example/project-1\",\"default_branch\":\"main\"},\"installation\":7,\"pull\":1,\"actor\":\"maintainer\",\"at\":\"2026-12-25T21:08:56Z\",\"text\":\"/simmer more 2\",\"comment\":{\"id\":1006,\"body\":\"\",\"user\":{\"login\":\"maintainer\",\"id\":245448194,\"type\":\"User\"},\"created_at\":\"2026-12-25T21:08:56Z\",\"updated_at\":\"2026-12-25T21:08:56Z\",\"html_url\":\"http://127.0.0.1:40365/example/project-1/pull/1#issuecomment-1006\",\"path\":null,\"line\":null,\"start_line\":null,\"in_reply_to_id\":null},\"run\":null}"]}',1798232936000);
INSERT INTO "workflow_input" VALUES('work:1000:comment-1006:0','{"namedArgs":{},"positionalArgs":["1000:comment-1006"]}',1798232936000);
INSERT INTO "workflow_input" VALUES('receive:1000:comment-1009','{"namedArgs":{},"positionalArgs":["{\"version\":1,\"key\":\"comment-1009\",\"kind\":\"comment\",\"repository\":{\"id\":1000,\"full_name\":\"example/project-1\",\"default_branch\":\"main\"},\"installation\":7,\"pull\":1,\"actor\":\"maintainer\",\"at\":\"2026-12-25T21:08:58Z\",\"text\":\"/simmer undo\",\"comment\":{\"id\":1009,\"body\":\"\",\"user\":{\"login\":\"maintainer\",\"id\":245448194,\"type\":\"User\"},\"created_at\":\"2026-12-25T21:08:58Z\",\"updated_at\":\"2026-12-25T21:08:58Z\",\"html_url\":\"http://127.0.0.1:40365/example/project-1/pull/1#issuecomment-1009\",\"path\":null,\"line\":null,\"start_line\":null,\"in_reply_to_id\":null},\"run\":null}"]}',1798232938000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('receive:1000:comment-1001','null',NULL,1798232931000);
INSERT INTO "workflow_output" VALUES('work:1000:comment-1001:0','null',NULL,1798232936000);
INSERT INTO "workflow_output" VALUES('receive:1000:comment-1006','null',NULL,1798232936000);
INSERT INTO "workflow_output" VALUES('receive:1000:comment-1009','null',NULL,1798232938000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('receive:1000:comment-1001','SUCCESS','receive',NULL,NULL,NULL,NULL,NULL,NULL,'87ecb66be23c4373b7fcdf4197421c75',1798232930000,1798232931000,'1','',NULL,NULL,1,'intake',NULL,NULL,NULL,1798232931000,NULL,0,'1000',NULL,NULL,NULL,'portable_json',NULL,0,0,1798232931000,'null',NULL,NULL,0,'simmer','8390d343-3748-4222-960c-bdbdc9c8e999',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('work:1000:comment-1001:0','SUCCESS','work',NULL,NULL,NULL,NULL,NULL,NULL,'87ecb66be23c4373b7fcdf4197421c75',1798232931000,1798232936000,'1','',NULL,NULL,1,'work',NULL,NULL,NULL,1798232931000,NULL,0,'1000',NULL,NULL,NULL,'portable_json',NULL,0,0,1798232936000,'null',NULL,NULL,0,'simmer','c66748c9-a8d9-41ec-852a-8a8e9651a087',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('receive:1000:comment-1006','SUCCESS','receive',NULL,NULL,NULL,NULL,NULL,NULL,'87ecb66be23c4373b7fcdf4197421c75',1798232936000,1798232936000,'1','',NULL,NULL,1,'intake',NULL,NULL,NULL,1798232936000,NULL,0,'1000',NULL,NULL,NULL,'portable_json',NULL,0,0,1798232936000,'null',NULL,NULL,0,'simmer','ad718da5-d34e-432a-94ad-742550135c6a',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('work:1000:comment-1006:0','PENDING','work',NULL,NULL,NULL,NULL,NULL,NULL,'87ecb66be23c4373b7fcdf4197421c75',1798232936000,1798232936000,'1','',NULL,NULL,1,'work',NULL,NULL,NULL,1798232936000,NULL,0,'1000',NULL,'7bdd98bb-6ffc-4cab-ae8f-afad623b88fd',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'simmer','6881e86f-34ed-4fb5-be0c-31ed6a2d4a5d',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('receive:1000:comment-1009','SUCCESS','receive',NULL,NULL,NULL,NULL,NULL,NULL,'87ecb66be23c4373b7fcdf4197421c75',1798232938000,1798232938000,'1','',NULL,NULL,1,'intake',NULL,NULL,NULL,1798232938000,NULL,0,'1000',NULL,NULL,NULL,'portable_json',NULL,0,0,1798232938000,'null',NULL,NULL,0,'simmer','87d9ba12-bef9-446d-add7-0137eb2e2a0a',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_simmer_jobs_pull ON simmer_jobs (pull);
CREATE UNIQUE INDEX simmer_one_active_job_per_pull ON simmer_jobs (pull) WHERE state = 'active';
CREATE INDEX simmer_jobs_by_repository ON simmer_jobs (repository, received_at);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
