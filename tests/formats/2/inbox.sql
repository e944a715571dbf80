BEGIN TRANSACTION;
CREATE TABLE simmer_inbox (
	id TEXT NOT NULL, 
	pull TEXT NOT NULL, 
	received_at DOUBLE NOT NULL, 
	request TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "simmer_inbox" VALUES('1018:comment-1037','1018#1',1.79855133204867267612e+09,'{"version":1,"key":"comment-1037","kind":"comment","repository":{"id":1018,"full_name":"example/project-1","default_branch":"main"},"installation":7,"pull":1,"actor":"maintainer","at":"2026-12-29T13:35:32Z","text":"/simmer apply 2","comment":{"id":1037,"body":"","user":{"login":"maintainer","id":245448194,"type":"User"},"created_at":"2026-12-29T13:35:32Z","updated_at":"2026-12-29T13:35:32Z","html_url":"http://127.0.0.1:45025/example/project-1/pull/1#issuecomment-1037","author_association":"","is_summary":false,"path":null,"line":null,"start_line":null,"side":null,"start_side":null,"diff_hunk":"","in_reply_to_id":null},"review":null,"run":null}');
CREATE INDEX ix_simmer_inbox_received_at ON simmer_inbox (received_at);
COMMIT;
