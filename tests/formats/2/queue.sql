BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('54c8c254-5136-4ece-80ee-a336629ca530','1',1798551322000,1798551322000,'simmer');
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
INSERT INTO "queues" VALUES('F6CE2EFD8C6B48A469C17DBCEF7964D2','intake',NULL,32,NULL,NULL,1,1,0.25,1798551323000,1798551323003,'simmer',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('EF11184F64E70A3469A1F54FCEFF7B2C','work',NULL,3,NULL,NULL,1,1,0.25,1798551323000,1798551323038,'simmer',10,NULL,NULL,NULL);
CREATE TABLE simmer_heartbeats (
	worker TEXT NOT NULL, 
	beats BIGINT NOT NULL, 
	PRIMARY KEY (worker)
);
INSERT INTO "simmer_heartbeats" VALUES('509adfef6fed423785bec99571a3aa43',2);
CREATE TABLE simmer_job_spending (
	job TEXT NOT NULL, 
	day TEXT NOT NULL, 
	usd DOUBLE NOT NULL, 
	PRIMARY KEY (job, day)
);
INSERT INTO "simmer_job_spending" VALUES('1018:comment-1021','2026-12-29',0.0152882);
INSERT INTO "simmer_job_spending" VALUES('1019:comment-1027','2026-12-29',1.47280000000000084459e-02);
INSERT INTO "simmer_job_spending" VALUES('1018:comment-1026','2026-12-29',0.0037339);
INSERT INTO "simmer_job_spending" VALUES('1020:comment-1028','2026-12-29',8.38519999999999890438e-03);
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
INSERT INTO "simmer_jobs" VALUES('1018:comment-1021','{"version":1,"key":"comment-1021","kind":"comment","repository":{"id":1018,"full_name":"example/project-1","default_branch":"main"},"installation":7,"pull":1,"actor":"maintainer","at":"2026-12-29T13:35:23Z","text":"/simmer iterations=1","comment":{"id":1021,"body":"","user":{"login":"maintainer","id":245448194,"type":"User"},"created_at":"2026-12-29T13:35:23Z","updated_at":"2026-12-29T13:35:23Z","html_url":"http://127.0.0.1:45025/example/project-1/pull/1#issuecomment-1021","author_association":"","is_summary":false,"path":null,"line":null,"start_line":null,"side":null,"start_side":null,"diff_hunk":"","in_reply_to_id":null},"review":null,"run":null}',1018,'1018#1',1798551323.0,1021,1.79855132408591461175e+09,'run','done',NULL,0,1,2,1);
INSERT INTO "simmer_jobs" VALUES('1018:comment-1026','{"version":1,"key":"comment-1026","kind":"comment","repository":{"id":1018,"full_name":"example/project-1","default_branch":"main"},"installation":7,"pull":1,"actor":"maintainer","at":"2026-12-29T13:35:25Z","text":"/simmer more 2","comment":{"id":1026,"body":"","user":{"login":"maintainer","id":245448194,"type":"User"},"created_at":"2026-12-29T13:35:25Z","updated_at":"2026-12-29T13:35:25Z","html_url":"http://127.0.0.1:45025/example/project-1/pull/1#issuecomment-1026","author_association":"","is_summary":false,"path":null,"line":null,"start_line":null,"side":null,"start_side":null,"diff_hunk":"","in_reply_to_id":null},"review":null,"run":null}',1018,'1018#1',1798551325.0,1026,1.79855132539317059516e+09,'run','active',NULL,0,1,3,1);
INSERT INTO "simmer_jobs" VALUES('1019:comment-1027','{"version":1,"key":"comment-1027","kind":"comment","repository":{"id":1019,"full_name":"example/project-2","default_branch":"main"},"installation":7,"pull":1,"actor":"maintainer","at":"2026-12-29T13:35:25Z","text":"/simmer","comment":{"id":1027,"body":"","user":{"login":"maintainer","id":245448194,"type":"User"},"created_at":"2026-12-29T13:35:25Z","updated_at":"2026-12-29T13:35:25Z","html_url":"http://127.0.0.1:45025/example/project-2/pull/1#issuecomment-1027","author_association":"","is_summary":false,"path":null,"line":null,"start_line":null,"side":null,"start_side":null,"diff_hunk":"","in_reply_to_id":null},"review":null,"run":null}',1019,'1019#1',1798551325.0,1027,1.79855132544169425959e+09,'run','active',NULL,0,1,3,1);
INSERT INTO "simmer_jobs" VALUES('1020:comment-1028','{"version":1,"key":"comment-1028","kind":"comment","repository":{"id":1020,"full_name":"example/project-3","default_branch":"main"},"installation":7,"pull":1,"actor":"maintainer","at":"2026-12-29T13:35:25Z","text":"/simmer","comment":{"id":1028,"body":"","user":{"login":"maintainer","id":245448194,"type":"User"},"created_at":"2026-12-29T13:35:25Z","updated_at":"2026-12-29T13:35:25Z","html_url":"http://127.0.0.1:45025/example/project-3/pull/1#issuecomment-1028","author_association":"","is_summary":false,"path":null,"line":null,"start_line":null,"side":null,"start_side":null,"diff_hunk":"","in_reply_to_id":null},"review":null,"run":null}',1020,'1020#1',1798551325.0,1028,1.79855132545336174961e+09,'run','active',NULL,0,1,3,1);
INSERT INTO "simmer_jobs" VALUES('1018:comment-1035','{"version":1,"key":"comment-1035","kind":"comment","repository":{"id":1018,"full_name":"example/project-1","default_branch":"main"},"installation":7,"pull":1,"actor":"maintainer","at":"2026-12-29T13:35:29Z","text":"/simmer undo","comment":{"id":1035,"body":"","user":{"login":"maintainer","id":245448194,"type":"User"},"created_at":"2026-12-29T13:35:29Z","updated_at":"2026-12-29T13:35:29Z","html_url":"http://127.0.0.1:45025/example/project-1/pull/1#issuecomment-1035","author_association":"","is_summary":false,"path":null,"line":null,"start_line":null,"side":null,"start_side":null,"diff_hunk":"","in_reply_to_id":null},"review":null,"run":null}',1018,'1018#1',1798551329.0,1035,1.79855133001930117607e+09,'edit','waiting',NULL,0,0,0,0);
CREATE TABLE simmer_reservations (
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	day TEXT NOT NULL, 
	job TEXT NOT NULL, 
	usd DOUBLE NOT NULL, 
	renewed_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "simmer_reservations" VALUES('ece361753db5a8157aad5b2e2ecb7f60','example','2026-12-29','1018:comment-1026',0.324386,1.798551327787677288e+09);
INSERT INTO "simmer_reservations" VALUES('4aec9fdb2b75d861479439c2f228b134','example','2026-12-29','1019:comment-1027',0.327176,1.79855132867751264574e+09);
INSERT INTO "simmer_reservations" VALUES('84d36c91df49958bd521e495877b8e4b','example','2026-12-29','1020:comment-1028',0.325064,1.79855132981995058058e+09);
CREATE TABLE simmer_schema (
	version INTEGER NOT NULL, 
	PRIMARY KEY (version)
);
INSERT INTO "simmer_schema" VALUES(2);
CREATE TABLE simmer_spending (
	owner TEXT NOT NULL, 
	day TEXT NOT NULL, 
	usd DOUBLE NOT NULL, 
	PRIMARY KEY (owner, day)
);
INSERT INTO "simmer_spending" VALUES('example','2026-12-29',4.21352999999999866531e-02);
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
INSERT INTO "workflow_input" VALUES('receive:1018:comment-1021','{"namedArgs":{},"positionalArgs":["{\"version\":1,\"key\":\"comment-1021\",\"kind\":\"comment\",\"repository\":{\"id\":1018,\"full_name\":\"example/project-1\",\"default_branch\":\"main\"},\"installation\":7,\"pull\":1,\"actor\":\"maintainer\",\"at\":\"2026-12-29T13:35:23Z\",\"text\":\"/simmer iterations=1\",\"comment\":{\"id\":1021,\"body\":\"\",\"user\":{\"login\":\"maintainer\",\"id\":245448194,\"type\":\"User\"},\"created_at\":\"2026-12-29T13:35:23Z\",\"updated_at\":\"2026-12-29T13:35:23Z\",\"html_url\":\"http://127.0.0.1:45025/example/project-1/pull/1#issuecomment-1021\",\"author_association\":\"\",\"is_summary\":false,\"path\":null,\"line\":null,\"start_line\":null,\"side\":null,\"start_side\":null,\"diff_hunk\":\"\",\"in_reply_to_id\":null},\"review\":null,\"run\":null}"]}',1798551323000);
INSERT INTO "workflow_input" VALUES('work:1018:comment-1021:0','{"namedArgs":{},"positionalArgs":["1018:comment-1021"]}',1798551324000);
INSERT INTO "workflow_input" VALUES('receive:1018:comment-1026','{"namedArgs":{},"positionalArgs":["{\"version\":1,\"key\":\"comment-1026\",\"kind\":\"comment\",\"repository\":{\"id\":1018,\"full_name\":\"example/project-1\",\"default_branch\":\"main\"},\"installation\":7,\"pull\":1,\"actor\":\"maintainer\",\"at\":\"2026-12-29T13:35:25Z\",\"text\":\"/simmer more 2\",\"comment\":{\"id\":1026,\"body\":\"\",\"user\":{\"login\":\"maintainer\",\"id\":245448194,\"type\":\"User\"},\"created_at\":\"2026-12-29T13:35:25Z\",\"updated_at\":\"2026-12-29T13:35:25Z\",\"html_url\":\"http://127.0.0.1:45025/example/project-1/pull/1#issuecomment-1026\",\"author_association\":\"\",\"is_summary\":false,\"path\":null,\"line\":null,\"start_line\":null,\"side\":null,\"start_side\":null,\"diff_hunk\":\"\",\"in_reply_to_id\":null},\"review\":null,\"run\":null}"]}',1798551325000);
INSERT INTO "workflow_input" VALUES('receive:1019:comment-1027','{"namedArgs":{},"positionalArgs":["{\"version\":1,\"key\":\"comment-1027\",\"kind\":\"comment\",\"repository\":{\"id\":1019,\"full_name\":\"example/project-2\",\"default_branch\":\"main\"},\"installation\":7,\"pull\":1,\"actor\":\"maintainer\",\"at\":\"2026-12-29T13:35:25Z\",\"text\":\"/simmer\",\"comment\":{\"id\":1027,\"body\":\"\",\"user\":{\"login\":\"maintainer\",\"id\":245448194,\"type\":\"User\"},\"created_at\":\"2026-12-29T13:35:25Z\",\"updated_at\":\"2026-12-29T13:35:25Z\",\"html_url\":\"http://127.0.0.1:45025/example/project-2/pull/1#issuecomment-1027\",\"author_association\":\"\",\"is_summary\":false,\"path\":null,\"line\":null,\"start_line\":null,\"side\":null,\"start_side\":null,\"diff_hunk\":\"\",\"in_reply_to_id\":null},\"review\":null,\"run\":null}"]}',1798551325000);
INSERT INTO "workflow_input" VALUES('receive:1020:comment-1028','{"namedArgs":{},"positionalArgs":["{\"version\":1,\"key\":\"comment-1028\",\"kind\":\"comment\",\"repository\":{\"id\":1020,\"full_name\":\"example/project-3\",\"default_branch\":\"main\"},\"installation\":7,\"pull\":1,\"actor\":\"maintainer\",\"at\":\"2026-12-29T13:35:25Z\",\"text\":\"/simmer\",\"comment\":{\"id\":1028,\"body\":\"\",\"user\":{\"login\":\"maintainer\",\"id\":245448194,\"type\":\"User\"},\"created_at\":\"2026-12-29T13:35:25Z\",\"updated_at\":\"2026-12-29T13:35:25Z\",\"html_url\":\"http://127.0.0.1:45025/example/project-3/pull/1#issuecomment-1028\",\"author_association\":\"\",\"is_summary\":false,\"path\":null,\"line\":null,\"start_line\":null,\"side\":null,\"start_side\":null,\"diff_hunk\":\"\",\"in_reply_to_id\":null},\"review\":null,\"run\":null}"]}',1798551325000);
INSERT INTO "workflow_input" VALUES('work:1018:comment-1026:0','{"namedArgs":{},"positionalArgs":["1018:comment-1026"]}',1798551325000);
INSERT INTO "workflow_input" VALUES('work:1019:comment-1027:0','{"namedArgs":{},"positionalArgs":["1019:comment-1027"]}',1798551325000);
INSERT INTO "workflow_input" VALUES('work:1020:comment-1028:0','{"namedArgs":{},"positionalArgs":["1020:comment-1028"]}',1798551325000);
INSERT INTO "workflow_input" VALUES('receive:1018:comment-1035','{"namedArgs":{},"positionalArgs":["{\"version\":1,\"key\":\"comment-1035\",\"kind\":\"comment\",\"repository\":{\"id\":1018,\"full_name\":\"example/project-1\",\"default_branch\":\"main\"},\"installation\":7,\"pull\":1,\"actor\":\"maintainer\",\"at\":\"2026-12-29T13:35:29Z\",\"text\":\"/simmer undo\",\"comment\":{\"id\":1035,\"body\":\"\",\"user\":{\"login\":\"maintainer\",\"id\":245448194,\"type\":\"User\"},\"created_at\":\"2026-12-29T13:35:29Z\",\"updated_at\":\"2026-12-29T13:35:29Z\",\"html_url\":\"http://127.0.0.1:45025/example/project-1/pull/1#issuecomment-1035\",\"author_association\":\"\",\"is_summary\":false,\"path\":null,\"line\":null,\"start_line\":null,\"side\":null,\"start_side\":null,\"diff_hunk\":\"\",\"in_reply_to_id\":null},\"review\":null,\"run\":null}"]}',1798551329000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('receive:1018:comment-1021','null',NULL,1798551324000);
INSERT INTO "workflow_output" VALUES('work:1018:comment-1021:0','null',NULL,1798551325000);
INSERT INTO "workflow_output" VALUES('receive:1018:comment-1026','null',NULL,1798551325000);
INSERT INTO "workflow_output" VALUES('receive:1019:comment-1027','null',NULL,1798551325000);
INSERT INTO "workflow_output" VALUES('receive:1020:comment-1028','null',NULL,1798551325000);
INSERT INTO "workflow_output" VALUES('receive:1018:comment-1035','null',NULL,1798551330000);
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
INSERT INTO "workflow_status" VALUES('receive:1018:comment-1021','SUCCESS','receive',NULL,NULL,NULL,NULL,NULL,NULL,'509adfef6fed423785bec99571a3aa43',1798551323000,1798551324000,'1','',NULL,NULL,1,'intake',NULL,NULL,NULL,1798551324000,NULL,0,'1018',NULL,NULL,NULL,'portable_json',NULL,0,0,1798551324000,'null',NULL,NULL,0,'simmer','87dd623b-a701-4107-9e7c-3c0a3e579526',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('work:1018:comment-1021:0','SUCCESS','work',NULL,NULL,NULL,NULL,NULL,NULL,'509adfef6fed423785bec99571a3aa43',1798551324000,1798551325000,'1','',NULL,NULL,1,'work',NULL,NULL,NULL,1798551324000,NULL,0,'1018',NULL,NULL,NULL,'portable_json',NULL,0,0,1798551325000,'null',NULL,NULL,0,'simmer','5a680fad-0759-447e-9caa-54832fc64072',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('receive:1018:comment-1026','SUCCESS','receive',NULL,NULL,NULL,NULL,NULL,NULL,'509adfef6fed423785bec99571a3aa43',1798551325000,1798551325000,'1','',NULL,NULL,1,'intake',NULL,NULL,NULL,1798551325000,NULL,0,'1018',NULL,NULL,NULL,'portable_json',NULL,0,0,1798551325000,'null',NULL,NULL,0,'simmer','902caa75-43aa-418c-b88e-625f222e8a41',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('receive:1019:comment-1027','SUCCESS','receive',NULL,NULL,NULL,NULL,NULL,NULL,'509adfef6fed423785bec99571a3aa43',1798551325000,1798551325000,'1','',NULL,NULL,1,'intake',NULL,NULL,NULL,1798551325000,NULL,0,'1019',NULL,NULL,NULL,'portable_json',NULL,0,0,1798551325000,'null',NULL,NULL,0,'simmer','060715c4-70e3-4f5f-8fb6-8f1d1868ed1f',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('receive:1020:comment-1028','SUCCESS','receive',NULL,NULL,NULL,NULL,NULL,NULL,'509adfef6fed423785bec99571a3aa43',1798551325000,1798551325000,'1','',NULL,NULL,1,'intake',NULL,NULL,NULL,1798551325000,NULL,0,'1020',NULL,NULL,NULL,'portable_json',NULL,0,0,1798551325000,'null',NULL,NULL,0,'simmer','ac1a2f71-aa7f-4762-98f5-8b114e9db52f',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('work:1018:comment-1026:0','PENDING','work',NULL,NULL,NULL,NULL,NULL,NULL,'509adfef6fed423785bec99571a3aa43',1798551325000,1798551325000,'1','',NULL,NULL,1,'work',NULL,NULL,NULL,1798551325000,NULL,0,'1018',NULL,'49f17d15-b7ce-4651-adbd-f2127d567bf1',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'simmer','bf6a630f-8828-4f43-8102-2b2a80210910',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('work:1019:comment-1027:0','PENDING','work',NULL,NULL,NULL,NULL,NULL,NULL,'509adfef6fed423785bec99571a3aa43',1798551325000,1798551325000,'1','',NULL,NULL,1,'work',NULL,NULL,NULL,1798551325000,NULL,0,'1019',NULL,'f9ab0737-6b98-4bbc-a5a8-325578353d42',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'simmer','c9fbec3b-0076-4953-81d1-48ee98054dc4',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('work:1020:comment-1028:0','PENDING','work',NULL,NULL,NULL,NULL,NULL,NULL,'509adfef6fed423785bec99571a3aa43',1798551325000,1798551325000,'1','',NULL,NULL,1,'work',NULL,NULL,NULL,1798551325000,NULL,0,'1020',NULL,'f0768633-2bd1-4792-a514-49d3333120d9',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'simmer','8a398a31-ada3-453e-a6be-66b7a99f51cd',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('receive:1018:comment-1035','SUCCESS','receive',NULL,NULL,NULL,NULL,NULL,NULL,'509adfef6fed423785bec99571a3aa43',1798551329000,1798551330000,'1','',NULL,NULL,1,'intake',NULL,NULL,NULL,1798551330000,NULL,0,'1018',NULL,NULL,NULL,'portable_json',NULL,0,0,1798551330000,'null',NULL,NULL,0,'simmer','a3a21018-5d84-4de8-97cd-2ebaaaaf2b3c',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_simmer_jobs_pull ON simmer_jobs (pull);
CREATE INDEX simmer_jobs_by_repository ON simmer_jobs (repository, received_at);
CREATE UNIQUE INDEX simmer_one_active_job_per_pull ON simmer_jobs (pull) WHERE state = 'active';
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
