-- Simulated data, written by make.py.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE batch (
	id INTEGER NOT NULL, 
	command TEXT NOT NULL, 
	arguments TEXT NOT NULL, 
	inputs TEXT NOT NULL, 
	version TEXT NOT NULL, 
	started_at TEXT NOT NULL, 
	undone_at TEXT, 
	CONSTRAINT pk_batch PRIMARY KEY (id)
);
INSERT INTO "batch" VALUES(1,'ingest corpus','{"corpus": "lab", "path": "/data/voices", "other_people": false, "replace": false, "keep_both": false, "dry_run": false}','{}','0.2.0','2027-01-03T01:21:48+00:00',NULL);
INSERT INTO "batch" VALUES(2,'ingest speakers','{"corpus": "lab", "file": "/data/speakers.csv", "other_people": false, "replace": false, "keep_both": false, "dry_run": false}','{"/data/speakers.csv": "18f79a7d50705f71bc9443e7516e28116a611cce903f50b00a936ee734f1b331"}','0.2.0','2027-01-03T01:21:48+00:00',NULL);
INSERT INTO "batch" VALUES(3,'ingest embeddings','{"corpus": "lab", "model": "made", "files": ["/data/vectors.npz"], "enrolments": false, "add_unknown": false, "other_people": false, "replace": false, "dry_run": false}','{"/data/vectors.npz": "abd8d3c447a098d42f79fcc065f37c250fb85672261668c237aba54ab0a4f4b8"}','0.2.0','2027-01-03T01:21:49+00:00',NULL);
INSERT INTO "batch" VALUES(4,'ingest responses','{"study": "pilot", "corpus": ["lab"], "confidence_scale": "1:5", "files": ["/data/HearerAzq_day1.csv", "/data/HearerBzq_day1.csv", "[forgotten]", "/data/lineups.csv"], "merge": false, "other_people": false, "add_stimuli": false, "replace": false, "keep_both": false, "yes": false, "dry_run": false}','{"/data/HearerAzq_day1.csv": "70660840d9d8ecf944e456057c7a6898c7cde941bd04d2ec822d2b085af7b295", "/data/HearerBzq_day1.csv": "72c51925e30042b82f60a187670c637c44a228f6616ac213be5600a30213a2b3", "/data/lineups.csv": "ba7fae4d37d1fb57176a889b0f5c1903eb53ab53f1759435dd613295f00e41ce"}','0.2.0','2027-01-03T01:21:49+00:00',NULL);
INSERT INTO "batch" VALUES(5,'ingest responses','{"study": "pilot", "files": ["/data/sorts.csv"], "merge": false, "other_people": false, "add_stimuli": false, "replace": false, "keep_both": false, "yes": false, "dry_run": false}','{"/data/sorts.csv": "a7201d51f2f84c7973339c3fecb3a03148075af0ae6f49813046ccd387ecd26c"}','0.2.0','2027-01-03T01:21:49+00:00',NULL);
INSERT INTO "batch" VALUES(6,'ingest listeners','{"study": "pilot", "file": "/data/listeners.csv", "other_people": false, "replace": false, "keep_both": false, "dry_run": false}','{"/data/listeners.csv": "82dfb68c6704bfabeb9269fd92e4c2ea45c23d19d5b339ccc5eb13105e16820f"}','0.2.0','2027-01-03T01:21:49+00:00',NULL);
INSERT INTO "batch" VALUES(7,'score','{"study": "pilot", "model": "made", "backend": "cosine", "top": 300, "replace": false, "dry_run": false}','{}','0.2.0','2027-01-03T01:21:50+00:00',NULL);
INSERT INTO "batch" VALUES(8,'exclude','{"study": "pilot", "task": "sort", "reason": "gave up", "listeners": ["HearerAzq"], "lift": false, "dry_run": false}','{}','0.2.0','2027-01-03T01:21:50+00:00',NULL);
INSERT INTO "batch" VALUES(9,'forget','{"study": "pilot"}','{}','0.2.0','2027-01-03T01:21:50+00:00',NULL);
INSERT INTO "batch" VALUES(10,'exclude','{"study": "pilot", "reason": "no headphones", "listeners": ["HearerBzq"], "lift": false, "dry_run": false}','{}','0.2.0','2027-01-03T01:21:50+00:00',NULL);
INSERT INTO "batch" VALUES(11,'ingest responses','{"study": "pilot", "replace": true, "files": ["/data/fix.csv"], "merge": false, "other_people": false, "add_stimuli": false, "keep_both": false, "yes": false, "dry_run": false}','{"/data/fix.csv": "6fd700bdf1f2f0e6baa29c6e0c21e983a75cc5d7e860e20f9739ca85a540b228"}','0.2.0','2027-01-03T01:21:51+00:00',NULL);
CREATE TABLE change (
	id INTEGER NOT NULL, 
	revision_id INTEGER NOT NULL, 
	table_name TEXT NOT NULL, 
	row_id BIGINT NOT NULL, 
	action TEXT NOT NULL, 
	old TEXT NOT NULL, 
	CONSTRAINT pk_change PRIMARY KEY (id), 
	CONSTRAINT ck_change_action_known CHECK (action = 'update' OR action = 'delete'), 
	CONSTRAINT fk_change_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "change" VALUES(1,2,'speaker',1,'update','{"variety":null,"sex":null,"age":null}');
INSERT INTO "change" VALUES(2,2,'speaker',2,'update','{"variety":null,"sex":null,"age":null}');
INSERT INTO "change" VALUES(3,2,'speaker',3,'update','{"variety":null,"sex":null,"age":null}');
INSERT INTO "change" VALUES(4,11,'response',1,'update','{"confidence":5.0}');
INSERT INTO "change" VALUES(5,11,'response',2,'update','{"confidence":4.0}');
CREATE TABLE corpus (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_corpus PRIMARY KEY (id), 
	CONSTRAINT uq_corpus_name UNIQUE (name), 
	CONSTRAINT fk_corpus_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "corpus" VALUES(1,'lab',1);
CREATE TABLE counter (
	name TEXT NOT NULL, 
	last_id BIGINT NOT NULL, 
	CONSTRAINT pk_counter PRIMARY KEY (name)
);
INSERT INTO "counter" VALUES('revision',11);
INSERT INTO "counter" VALUES('batch',11);
INSERT INTO "counter" VALUES('corpus',1);
INSERT INTO "counter" VALUES('span',36);
INSERT INTO "counter" VALUES('speaker',3);
INSERT INTO "counter" VALUES('recording',9);
INSERT INTO "counter" VALUES('utterance',9);
INSERT INTO "counter" VALUES('source',10);
INSERT INTO "counter" VALUES('supply',136);
INSERT INTO "counter" VALUES('change',5);
INSERT INTO "counter" VALUES('model',1);
INSERT INTO "counter" VALUES('embedding',9);
INSERT INTO "counter" VALUES('study',1);
INSERT INTO "counter" VALUES('study_corpus',1);
INSERT INTO "counter" VALUES('listener',3);
INSERT INTO "counter" VALUES('trial',13);
INSERT INTO "counter" VALUES('trial_item',18);
INSERT INTO "counter" VALUES('response',33);
INSERT INTO "counter" VALUES('placement',15);
INSERT INTO "counter" VALUES('listener_attribute',3);
INSERT INTO "counter" VALUES('system',1);
INSERT INTO "counter" VALUES('score',24);
INSERT INTO "counter" VALUES('exclusion',2);
INSERT INTO "counter" VALUES('withdrawal',3);
CREATE TABLE embedding (
	id INTEGER NOT NULL, 
	model_id INTEGER NOT NULL, 
	utterance_id INTEGER NOT NULL, 
	vector BLOB NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_embedding PRIMARY KEY (id), 
	CONSTRAINT ck_embedding_float32 CHECK (length(vector) > 0 AND length(vector) % 4 = 0), 
	CONSTRAINT uq_embedding_model_id_utterance_id UNIQUE (model_id, utterance_id), 
	CONSTRAINT fk_embedding_model_id FOREIGN KEY(model_id) REFERENCES model (id), 
	CONSTRAINT fk_embedding_utterance_id FOREIGN KEY(utterance_id) REFERENCES utterance (id), 
	CONSTRAINT fk_embedding_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "embedding" VALUES(1,1,1,X'807DB9BC557B3D3F820BB73D5C7A80BF',3);
INSERT INTO "embedding" VALUES(2,1,2,X'A41BBB3E58E62C3FD6E077BDB243B7BF',3);
INSERT INTO "embedding" VALUES(3,1,3,X'0406B33E9C0E2F3F683B7A3F5FBF4CBF',3);
INSERT INTO "embedding" VALUES(4,1,4,X'F183E6BE2A0BFFBEB3D41FBFA473BD3E',3);
INSERT INTO "embedding" VALUES(5,1,5,X'078F813FCF160E3F939F053FB6AECD3C',3);
INSERT INTO "embedding" VALUES(6,1,6,X'0B70373F92DFBB3F6ABA5ABE6BA3693F',3);
INSERT INTO "embedding" VALUES(7,1,7,X'3F4DDC3DDCA707BF51B1E53D8EE9193F',3);
INSERT INTO "embedding" VALUES(8,1,8,X'06157FBE437B42BD0E06F9BB173E983D',3);
INSERT INTO "embedding" VALUES(9,1,9,X'0381A13E1C0AAF3E514C3D3D6F4E963E',3);
CREATE TABLE enrolment_member (
	id INTEGER NOT NULL, 
	enrolment_id INTEGER NOT NULL, 
	utterance_id INTEGER NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_enrolment_member PRIMARY KEY (id), 
	CONSTRAINT uq_enrolment_member_enrolment_id_utterance_id UNIQUE (enrolment_id, utterance_id), 
	CONSTRAINT fk_enrolment_member_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES utterance (id), 
	CONSTRAINT fk_enrolment_member_utterance_id FOREIGN KEY(utterance_id) REFERENCES utterance (id), 
	CONSTRAINT fk_enrolment_member_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE exclusion (
	id INTEGER NOT NULL, 
	listener_id INTEGER NOT NULL, 
	task TEXT, 
	excluded BOOLEAN NOT NULL, 
	reason TEXT, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_exclusion PRIMARY KEY (id), 
	CONSTRAINT ck_exclusion_task_known CHECK (task = 'same_different' OR task = 'lineup' OR task = 'sort' OR task = 'odd_one_out'), 
	CONSTRAINT ck_exclusion_explained CHECK (NOT excluded OR reason IS NOT NULL), 
	CONSTRAINT fk_exclusion_listener_id FOREIGN KEY(listener_id) REFERENCES listener (id), 
	CONSTRAINT fk_exclusion_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "exclusion" VALUES(1,1,'sort',1,'gave up',8);
INSERT INTO "exclusion" VALUES(2,2,NULL,1,'no headphones',10);
CREATE TABLE exclusion_rule (
	id INTEGER NOT NULL, 
	study_id INTEGER NOT NULL, 
	filters TEXT NOT NULL, 
	task TEXT, 
	reason TEXT, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_exclusion_rule PRIMARY KEY (id), 
	CONSTRAINT ck_exclusion_rule_task_known CHECK (task = 'same_different' OR task = 'lineup' OR task = 'sort' OR task = 'odd_one_out'), 
	CONSTRAINT fk_exclusion_rule_study_id FOREIGN KEY(study_id) REFERENCES study (id), 
	CONSTRAINT fk_exclusion_rule_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE failure (
	id INTEGER NOT NULL, 
	corpus_id INTEGER NOT NULL, 
	job TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_failure PRIMARY KEY (id), 
	CONSTRAINT uq_failure_corpus_id_job_subject UNIQUE (corpus_id, job, subject), 
	CONSTRAINT fk_failure_corpus_id FOREIGN KEY(corpus_id) REFERENCES corpus (id), 
	CONSTRAINT fk_failure_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE identity (
	id INTEGER NOT NULL, 
	salt TEXT NOT NULL, 
	CONSTRAINT pk_identity PRIMARY KEY (id)
);
INSERT INTO "identity" VALUES(1,'5032f65f825718fbe6a93f514be3533bf62b89244306d917f84e067330caf34b');
CREATE TABLE listen (
	id INTEGER NOT NULL, 
	response_id INTEGER NOT NULL, 
	position BIGINT NOT NULL, 
	count BIGINT NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_listen PRIMARY KEY (id), 
	CONSTRAINT ck_listen_counts CHECK (position >= 0 AND count >= 0), 
	CONSTRAINT uq_listen_response_id_position UNIQUE (response_id, position), 
	CONSTRAINT fk_listen_response_id FOREIGN KEY(response_id) REFERENCES response (id), 
	CONSTRAINT fk_listen_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE listener (
	id INTEGER NOT NULL, 
	study_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_listener PRIMARY KEY (id), 
	CONSTRAINT uq_listener_study_id_key UNIQUE (study_id, "key"), 
	CONSTRAINT fk_listener_study_id FOREIGN KEY(study_id) REFERENCES study (id), 
	CONSTRAINT fk_listener_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "listener" VALUES(1,1,'HearerAzq',4);
INSERT INTO "listener" VALUES(2,1,'HearerBzq',4);
CREATE TABLE listener_attribute (
	id INTEGER NOT NULL, 
	listener_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_listener_attribute PRIMARY KEY (id), 
	CONSTRAINT uq_listener_attribute_listener_id_name UNIQUE (listener_id, name), 
	CONSTRAINT fk_listener_attribute_listener_id FOREIGN KEY(listener_id) REFERENCES listener (id), 
	CONSTRAINT fk_listener_attribute_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "listener_attribute" VALUES(1,1,'invited_by','HearerCzq',6);
INSERT INTO "listener_attribute" VALUES(2,2,'invited_by','HearerAzq',6);
CREATE TABLE measurement (
	id INTEGER NOT NULL, 
	utterance_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	method TEXT NOT NULL, 
	value DOUBLE NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_measurement PRIMARY KEY (id), 
	CONSTRAINT ck_measurement_value_finite CHECK (value BETWEEN -1e308 AND 1e308), 
	CONSTRAINT uq_measurement_utterance_id_name_method UNIQUE (utterance_id, name, method), 
	CONSTRAINT fk_measurement_utterance_id FOREIGN KEY(utterance_id) REFERENCES utterance (id), 
	CONSTRAINT fk_measurement_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE model (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	source TEXT NOT NULL, 
	weights_hash TEXT, 
	precision TEXT NOT NULL, 
	preprocessing TEXT, 
	dimensions BIGINT NOT NULL, 
	family TEXT NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_model PRIMARY KEY (id), 
	CONSTRAINT ck_model_dimensions CHECK (dimensions > 0), 
	CONSTRAINT uq_model_name UNIQUE (name), 
	CONSTRAINT fk_model_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "model" VALUES(1,'made','imported',NULL,'float32',NULL,4,'imported',3);
CREATE TABLE placement (
	id INTEGER NOT NULL, 
	response_id INTEGER NOT NULL, 
	utterance_id INTEGER NOT NULL, 
	group_label TEXT, 
	listens BIGINT, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_placement PRIMARY KEY (id), 
	CONSTRAINT ck_placement_listens CHECK (listens >= 0), 
	CONSTRAINT uq_placement_response_id_utterance_id UNIQUE (response_id, utterance_id), 
	CONSTRAINT fk_placement_response_id FOREIGN KEY(response_id) REFERENCES response (id), 
	CONSTRAINT fk_placement_utterance_id FOREIGN KEY(utterance_id) REFERENCES utterance (id), 
	CONSTRAINT fk_placement_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "placement" VALUES(1,31,1,'2',NULL,5);
INSERT INTO "placement" VALUES(2,31,4,'1',NULL,5);
INSERT INTO "placement" VALUES(3,31,5,'1',NULL,5);
INSERT INTO "placement" VALUES(4,31,7,'2',NULL,5);
INSERT INTO "placement" VALUES(5,31,8,'2',NULL,5);
INSERT INTO "placement" VALUES(6,32,2,'2',NULL,5);
INSERT INTO "placement" VALUES(7,32,4,'1',NULL,5);
INSERT INTO "placement" VALUES(8,32,5,'2',NULL,5);
INSERT INTO "placement" VALUES(9,32,7,'2',NULL,5);
INSERT INTO "placement" VALUES(10,32,8,'1',NULL,5);
CREATE TABLE protocol (
	id INTEGER NOT NULL, 
	study_id INTEGER NOT NULL, 
	version BIGINT NOT NULL, 
	settings TEXT NOT NULL, 
	recruiting TEXT, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_protocol PRIMARY KEY (id), 
	CONSTRAINT uq_protocol_study_id_version UNIQUE (study_id, version), 
	CONSTRAINT fk_protocol_study_id FOREIGN KEY(study_id) REFERENCES study (id), 
	CONSTRAINT fk_protocol_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE recording (
	id INTEGER NOT NULL, 
	corpus_id INTEGER NOT NULL, 
	path TEXT NOT NULL, 
	checksum TEXT NOT NULL, 
	sample_rate BIGINT NOT NULL, 
	samples BIGINT NOT NULL, 
	channels BIGINT NOT NULL, 
	size_bytes BIGINT NOT NULL, 
	modified_ns BIGINT NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_recording PRIMARY KEY (id), 
	CONSTRAINT ck_recording_shape CHECK (sample_rate > 0 AND samples >= 0 AND channels > 0), 
	CONSTRAINT uq_recording_corpus_id_path UNIQUE (corpus_id, path), 
	CONSTRAINT fk_recording_corpus_id FOREIGN KEY(corpus_id) REFERENCES corpus (id), 
	CONSTRAINT fk_recording_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "recording" VALUES(1,1,'/data/voices/VoiceAzq/1.wav','0d1b4d481f6bdd0f06ca3e8c7cbbf76289f7265379991ff5642a2d752293dcad',16000,44989,1,90022,1798939307836714998,1);
INSERT INTO "recording" VALUES(2,1,'/data/voices/VoiceAzq/2.wav','a7a560975a96bf0b3db1be3de6435af36db2eeb911fb796667eb698fe5976658',16000,45998,1,92040,1798939307840356589,1);
INSERT INTO "recording" VALUES(3,1,'/data/voices/VoiceAzq/3.wav','838c6065bcfc44ba9120bd6e4cc53ce5ab9f7b830bd7cc93921cfc9f6124af17',16000,45482,1,91008,1798939307843828037,1);
INSERT INTO "recording" VALUES(4,1,'/data/voices/VoiceBzq/1.wav','82b67a0d16172f521ff04ee32fbd86f9b0c4d59aebc016c81c005b587d16b9b6',16000,46139,1,92322,1798939307857524094,1);
INSERT INTO "recording" VALUES(5,1,'/data/voices/VoiceBzq/2.wav','0fef543b7fef9a0de5770c96c86d5524dec67eed884e6d01c0cb78138cde145a',16000,46994,1,94032,1798939307861106177,1);
INSERT INTO "recording" VALUES(6,1,'/data/voices/VoiceBzq/3.wav','312a897351443251598d7475ccfa64270b118b20112feb6a815f377ba9b861af',16000,44002,1,88048,1798939307864403014,1);
INSERT INTO "recording" VALUES(7,1,'/data/voices/VoiceCzq/1.wav','40c50e2debfa49f928975b1e83c8feb2c19b362018077d30d74905e8f2f808e0',16000,47014,1,94072,1798939307878205350,1);
INSERT INTO "recording" VALUES(8,1,'/data/voices/VoiceCzq/2.wav','db21ba8830bd758ce00da8ebb251777c0a88b7d2dff9d5a816aa6569dabe50bf',16000,49444,1,98932,1798939307881971678,1);
INSERT INTO "recording" VALUES(9,1,'/data/voices/VoiceCzq/3.wav','b75a8a198e2fe4b07ae0337191973dc852d142868197a83c2dc938714a5c0442',16000,46675,1,93394,1798939307886103931,1);
CREATE TABLE response (
	id INTEGER NOT NULL, 
	listener_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	sitting TEXT NOT NULL, 
	occurrence BIGINT NOT NULL, 
	answer TEXT, 
	choice BIGINT, 
	rating DOUBLE, 
	confidence DOUBLE, 
	rt_ms DOUBLE, 
	listens BIGINT, 
	reason TEXT, 
	trial_number BIGINT, 
	answered_at TEXT, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_response PRIMARY KEY (id), 
	CONSTRAINT ck_response_answer_known CHECK (answer = 'same' OR answer = 'different'), 
	CONSTRAINT ck_response_one_answer CHECK (answer IS NULL OR choice IS NULL), 
	CONSTRAINT ck_response_counts CHECK (occurrence > 0 AND choice >= 0 AND listens >= 0), 
	CONSTRAINT ck_response_time CHECK (rt_ms BETWEEN 0 AND 1e308), 
	CONSTRAINT ck_response_trial_number CHECK (trial_number >= 0), 
	CONSTRAINT ck_response_rating_finite CHECK (rating BETWEEN -1e308 AND 1e308), 
	CONSTRAINT ck_response_confidence_finite CHECK (confidence BETWEEN -1e308 AND 1e308), 
	CONSTRAINT uq_response_listener_id_trial_id_sitting_occurrence UNIQUE (listener_id, trial_id, sitting, occurrence), 
	CONSTRAINT fk_response_listener_id FOREIGN KEY(listener_id) REFERENCES listener (id), 
	CONSTRAINT fk_response_trial_id FOREIGN KEY(trial_id) REFERENCES trial (id), 
	CONSTRAINT fk_response_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "response" VALUES(1,1,1,'',1,'different',NULL,NULL,1.0,2.14487464620879427455e+03,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(2,1,2,'',1,'different',NULL,NULL,5.0,8.17363899354365116764e+02,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(3,1,3,'',1,'different',NULL,NULL,5.0,8.1657460035444080406e+02,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(4,1,4,'',1,'same',NULL,NULL,1.0,2.60911283057508944704e+03,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(5,1,5,'',1,'different',NULL,NULL,5.0,2.66665016032476751201e+03,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(6,1,6,'',1,'same',NULL,NULL,3.0,1.03993064925703947664e+03,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(7,1,7,'',1,'different',NULL,NULL,1.0,2.04344641805235914945e+03,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(8,1,8,'',1,'same',NULL,NULL,4.0,2556.03688455074,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(9,1,9,'',1,'different',NULL,NULL,2.0,8.81089051340028731832e+02,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(10,1,10,'',1,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(11,2,1,'',1,'different',NULL,NULL,4.0,2.47364804949152630795e+03,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(12,2,2,'',1,'different',NULL,NULL,5.0,7.06417042137179123544e+02,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(13,2,3,'',1,'same',NULL,NULL,3.0,2.7157328279296684742e+03,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(14,2,4,'',1,'different',NULL,NULL,3.0,1891.65556762693,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(15,2,5,'',1,'different',NULL,NULL,1.0,2.11834169531293537141e+03,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(16,2,6,'',1,'same',NULL,NULL,5.0,2.53242838980314672876e+03,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(17,2,7,'',1,'same',NULL,NULL,5.0,2.08295952740541270029e+03,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(18,2,8,'',1,'same',NULL,NULL,2.0,2.37499589701988679741e+03,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(19,2,9,'',1,'different',NULL,NULL,2.0,2.54444205359404531925e+03,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(20,2,10,'',1,NULL,2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,4);
INSERT INTO "response" VALUES(31,1,11,'',1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,5);
INSERT INTO "response" VALUES(32,2,12,'',1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,5);
CREATE TABLE response_attribute (
	id INTEGER NOT NULL, 
	response_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_response_attribute PRIMARY KEY (id), 
	CONSTRAINT uq_response_attribute_response_id_name UNIQUE (response_id, name), 
	CONSTRAINT fk_response_attribute_response_id FOREIGN KEY(response_id) REFERENCES response (id), 
	CONSTRAINT fk_response_attribute_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE revision (
	id INTEGER NOT NULL, 
	batch_id INTEGER NOT NULL, 
	rewrites BOOLEAN NOT NULL, 
	token TEXT NOT NULL, 
	CONSTRAINT pk_revision PRIMARY KEY (id), 
	CONSTRAINT fk_revision_batch_id FOREIGN KEY(batch_id) REFERENCES batch (id)
);
INSERT INTO "revision" VALUES(1,1,0,'01a58636decda03f');
INSERT INTO "revision" VALUES(2,2,1,'8e9a0a16534504bc');
INSERT INTO "revision" VALUES(3,3,0,'a87d71a6dee8b996');
INSERT INTO "revision" VALUES(4,4,0,'1d7472692b02aa08');
INSERT INTO "revision" VALUES(5,5,0,'2da1035838f8bb6e');
INSERT INTO "revision" VALUES(6,6,0,'abb9b02f71a62d51');
INSERT INTO "revision" VALUES(7,7,0,'b7a517d7426bb3ee');
INSERT INTO "revision" VALUES(8,8,0,'34a5795e3fbd3f5b');
INSERT INTO "revision" VALUES(9,9,1,'b72e0a29a2992a0b');
INSERT INTO "revision" VALUES(10,10,0,'9b0b36b3117b0a24');
INSERT INTO "revision" VALUES(11,11,1,'62e1183fd96fd286');
CREATE TABLE score (
	id INTEGER NOT NULL, 
	study_id INTEGER NOT NULL, 
	system_id INTEGER NOT NULL, 
	a_id INTEGER NOT NULL, 
	b_id INTEGER NOT NULL, 
	value DOUBLE NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_score PRIMARY KEY (id), 
	CONSTRAINT ck_score_value_finite CHECK (value BETWEEN -1e308 AND 1e308), 
	CONSTRAINT uq_score_study_id_system_id_a_id_b_id UNIQUE (study_id, system_id, a_id, b_id), 
	CONSTRAINT fk_score_study_id FOREIGN KEY(study_id) REFERENCES study (id), 
	CONSTRAINT fk_score_system_id FOREIGN KEY(system_id) REFERENCES system (id), 
	CONSTRAINT fk_score_a_id FOREIGN KEY(a_id) REFERENCES utterance (id), 
	CONSTRAINT fk_score_b_id FOREIGN KEY(b_id) REFERENCES utterance (id), 
	CONSTRAINT fk_score_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "score" VALUES(1,1,1,1,2,0.94598578,7);
INSERT INTO "score" VALUES(2,1,1,1,3,0.75107861,7);
INSERT INTO "score" VALUES(3,1,1,1,4,-0.63547466,7);
INSERT INTO "score" VALUES(4,1,1,1,5,0.25832979,7);
INSERT INTO "score" VALUES(5,1,1,1,6,0.0573294,7);
INSERT INTO "score" VALUES(6,1,1,1,7,-0.96790211,7);
INSERT INTO "score" VALUES(7,1,1,1,8,-0.31698983,7);
INSERT INTO "score" VALUES(8,1,1,1,9,-0.06465839,7);
INSERT INTO "score" VALUES(9,1,1,2,4,-0.61771954,7);
INSERT INTO "score" VALUES(10,1,1,2,5,0.32872757,7);
INSERT INTO "score" VALUES(11,1,1,2,7,-0.8937214,7);
INSERT INTO "score" VALUES(12,1,1,2,8,-0.53296021,7);
INSERT INTO "score" VALUES(13,1,1,3,4,-0.96085079,7);
INSERT INTO "score" VALUES(14,1,1,3,5,0.65325633,7);
INSERT INTO "score" VALUES(15,1,1,3,7,-0.57675971,7);
INSERT INTO "score" VALUES(16,1,1,3,8,-0.47712461,7);
INSERT INTO "score" VALUES(17,1,1,4,5,-0.83712415,7);
INSERT INTO "score" VALUES(18,1,1,4,6,-0.31295078,7);
INSERT INTO "score" VALUES(19,1,1,4,7,0.45590609,7);
INSERT INTO "score" VALUES(20,1,1,4,8,0.64294314,7);
INSERT INTO "score" VALUES(21,1,1,5,7,-0.10788729,7);
INSERT INTO "score" VALUES(22,1,1,5,8,-0.83760363,7);
INSERT INTO "score" VALUES(23,1,1,7,8,0.19556125,7);
INSERT INTO "score" VALUES(24,1,1,7,9,0.07645614,7);
CREATE TABLE source (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	checksum TEXT NOT NULL, 
	replaced BOOLEAN NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_source PRIMARY KEY (id), 
	CONSTRAINT fk_source_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "source" VALUES(1,'/data/voices','',0,1);
INSERT INTO "source" VALUES(2,'/data/speakers.csv','18f79a7d50705f71bc9443e7516e28116a611cce903f50b00a936ee734f1b331',0,2);
INSERT INTO "source" VALUES(3,'/data/vectors.npz','abd8d3c447a098d42f79fcc065f37c250fb85672261668c237aba54ab0a4f4b8',0,3);
INSERT INTO "source" VALUES(4,'/data/HearerAzq_day1.csv','70660840d9d8ecf944e456057c7a6898c7cde941bd04d2ec822d2b085af7b295',0,4);
INSERT INTO "source" VALUES(5,'/data/HearerBzq_day1.csv','72c51925e30042b82f60a187670c637c44a228f6616ac213be5600a30213a2b3',0,4);
INSERT INTO "source" VALUES(6,'[forgotten]','804d233df7a238cc237e9bf313ccac69d1836bdd7a1cd602aaefd6ebdc08bb97',0,4);
INSERT INTO "source" VALUES(7,'/data/lineups.csv','ba7fae4d37d1fb57176a889b0f5c1903eb53ab53f1759435dd613295f00e41ce',0,4);
INSERT INTO "source" VALUES(8,'/data/sorts.csv','a7201d51f2f84c7973339c3fecb3a03148075af0ae6f49813046ccd387ecd26c',0,5);
INSERT INTO "source" VALUES(9,'/data/listeners.csv','82dfb68c6704bfabeb9269fd92e4c2ea45c23d19d5b339ccc5eb13105e16820f',0,6);
INSERT INTO "source" VALUES(10,'/data/fix.csv','6fd700bdf1f2f0e6baa29c6e0c21e983a75cc5d7e860e20f9739ca85a540b228',0,11);
CREATE TABLE span (
	id INTEGER NOT NULL, 
	revision_id INTEGER NOT NULL, 
	table_name TEXT NOT NULL, 
	first_id BIGINT NOT NULL, 
	last_id BIGINT NOT NULL, 
	CONSTRAINT pk_span PRIMARY KEY (id), 
	CONSTRAINT fk_span_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "span" VALUES(1,1,'corpus',1,1);
INSERT INTO "span" VALUES(2,1,'speaker',1,3);
INSERT INTO "span" VALUES(3,1,'recording',1,9);
INSERT INTO "span" VALUES(4,1,'utterance',1,9);
INSERT INTO "span" VALUES(5,1,'source',1,1);
INSERT INTO "span" VALUES(6,1,'supply',1,14);
INSERT INTO "span" VALUES(7,2,'source',2,2);
INSERT INTO "span" VALUES(8,2,'supply',15,19);
INSERT INTO "span" VALUES(9,3,'model',1,1);
INSERT INTO "span" VALUES(10,3,'embedding',1,9);
INSERT INTO "span" VALUES(11,3,'source',3,3);
INSERT INTO "span" VALUES(12,3,'supply',20,28);
INSERT INTO "span" VALUES(13,4,'study',1,1);
INSERT INTO "span" VALUES(14,4,'study_corpus',1,1);
INSERT INTO "span" VALUES(15,4,'listener',1,3);
INSERT INTO "span" VALUES(16,4,'trial',1,9);
INSERT INTO "span" VALUES(17,4,'trial',10,10);
INSERT INTO "span" VALUES(18,4,'trial_item',1,3);
INSERT INTO "span" VALUES(19,4,'response',1,30);
INSERT INTO "span" VALUES(20,4,'source',4,7);
INSERT INTO "span" VALUES(21,4,'supply',29,100);
INSERT INTO "span" VALUES(22,5,'trial',11,13);
INSERT INTO "span" VALUES(23,5,'trial_item',4,18);
INSERT INTO "span" VALUES(24,5,'response',31,33);
INSERT INTO "span" VALUES(25,5,'placement',1,15);
INSERT INTO "span" VALUES(26,5,'source',8,8);
INSERT INTO "span" VALUES(27,5,'supply',101,115);
INSERT INTO "span" VALUES(28,6,'listener_attribute',1,3);
INSERT INTO "span" VALUES(29,6,'source',9,9);
INSERT INTO "span" VALUES(30,6,'supply',116,119);
INSERT INTO "span" VALUES(31,7,'system',1,1);
INSERT INTO "span" VALUES(32,7,'score',1,24);
INSERT INTO "span" VALUES(33,8,'exclusion',1,1);
INSERT INTO "span" VALUES(34,10,'exclusion',2,2);
INSERT INTO "span" VALUES(35,11,'source',10,10);
INSERT INTO "span" VALUES(36,11,'supply',120,136);
CREATE TABLE speaker (
	id INTEGER NOT NULL, 
	corpus_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	sex TEXT, 
	age DOUBLE, 
	age_band TEXT, 
	variety TEXT, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_speaker PRIMARY KEY (id), 
	CONSTRAINT ck_speaker_age_plausible CHECK (age BETWEEN 0 AND 150), 
	CONSTRAINT uq_speaker_corpus_id_key UNIQUE (corpus_id, "key"), 
	CONSTRAINT fk_speaker_corpus_id FOREIGN KEY(corpus_id) REFERENCES corpus (id), 
	CONSTRAINT fk_speaker_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "speaker" VALUES(1,1,'VoiceAzq','f',51.0,NULL,'synthetic',1);
INSERT INTO "speaker" VALUES(2,1,'VoiceBzq','f',49.0,NULL,'synthetic',1);
INSERT INTO "speaker" VALUES(3,1,'VoiceCzq','f',58.0,NULL,'synthetic',1);
CREATE TABLE speaker_attribute (
	id INTEGER NOT NULL, 
	speaker_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_speaker_attribute PRIMARY KEY (id), 
	CONSTRAINT uq_speaker_attribute_speaker_id_name UNIQUE (speaker_id, name), 
	CONSTRAINT fk_speaker_attribute_speaker_id FOREIGN KEY(speaker_id) REFERENCES speaker (id), 
	CONSTRAINT fk_speaker_attribute_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE speaker_measurement (
	id INTEGER NOT NULL, 
	speaker_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	method TEXT NOT NULL, 
	value DOUBLE NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_speaker_measurement PRIMARY KEY (id), 
	CONSTRAINT ck_speaker_measurement_value_finite CHECK (value BETWEEN -1e308 AND 1e308), 
	CONSTRAINT uq_speaker_measurement_speaker_id_name_method UNIQUE (speaker_id, name, method), 
	CONSTRAINT fk_speaker_measurement_speaker_id FOREIGN KEY(speaker_id) REFERENCES speaker (id), 
	CONSTRAINT fk_speaker_measurement_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE stimulus_folder (
	id INTEGER NOT NULL, 
	study_id INTEGER NOT NULL, 
	utterance_id INTEGER NOT NULL, 
	folder TEXT NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_stimulus_folder PRIMARY KEY (id), 
	CONSTRAINT uq_stimulus_folder_study_id_utterance_id UNIQUE (study_id, utterance_id), 
	CONSTRAINT fk_stimulus_folder_study_id FOREIGN KEY(study_id) REFERENCES study (id), 
	CONSTRAINT fk_stimulus_folder_utterance_id FOREIGN KEY(utterance_id) REFERENCES utterance (id), 
	CONSTRAINT fk_stimulus_folder_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE study (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	confidence_min DOUBLE, 
	confidence_max DOUBLE, 
	rating_min DOUBLE, 
	rating_max DOUBLE, 
	question TEXT, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_study PRIMARY KEY (id), 
	CONSTRAINT ck_study_question_known CHECK (question = 'identity' OR question = 'likeness'), 
	CONSTRAINT ck_study_confidence_scale CHECK (confidence_min < confidence_max), 
	CONSTRAINT ck_study_rating_scale CHECK (rating_min < rating_max), 
	CONSTRAINT uq_study_name UNIQUE (name), 
	CONSTRAINT fk_study_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "study" VALUES(1,'pilot',1.0,5.0,NULL,NULL,NULL,4);
CREATE TABLE study_corpus (
	id INTEGER NOT NULL, 
	study_id INTEGER NOT NULL, 
	corpus_id INTEGER NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_study_corpus PRIMARY KEY (id), 
	CONSTRAINT uq_study_corpus_study_id_corpus_id UNIQUE (study_id, corpus_id), 
	CONSTRAINT fk_study_corpus_study_id FOREIGN KEY(study_id) REFERENCES study (id), 
	CONSTRAINT fk_study_corpus_corpus_id FOREIGN KEY(corpus_id) REFERENCES corpus (id), 
	CONSTRAINT fk_study_corpus_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "study_corpus" VALUES(1,1,1,4);
CREATE TABLE supply (
	id INTEGER NOT NULL, 
	source_id INTEGER NOT NULL, 
	table_name TEXT NOT NULL, 
	column_name TEXT NOT NULL, 
	row_ids BLOB NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_supply PRIMARY KEY (id), 
	CONSTRAINT uq_supply_source_id_table_name_column_name UNIQUE (source_id, table_name, column_name), 
	CONSTRAINT fk_supply_source_id FOREIGN KEY(source_id) REFERENCES source (id), 
	CONSTRAINT fk_supply_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "supply" VALUES(1,1,'corpus','id',X'78016364800046280D0000280003',1);
INSERT INTO "supply" VALUES(2,1,'speaker','id',X'78016364800066280D0000380005',1);
INSERT INTO "supply" VALUES(3,1,'recording','channels',X'7801636480004E280D000068000B',1);
INSERT INTO "supply" VALUES(4,1,'recording','modified_ns',X'7801636480004E280D000068000B',1);
INSERT INTO "supply" VALUES(5,1,'recording','samples',X'7801636480004E280D000068000B',1);
INSERT INTO "supply" VALUES(6,1,'recording','size_bytes',X'7801636480004E280D000068000B',1);
INSERT INTO "supply" VALUES(7,1,'recording','checksum',X'7801636480004E280D000068000B',1);
INSERT INTO "supply" VALUES(8,1,'recording','id',X'7801636480004E280D000068000B',1);
INSERT INTO "supply" VALUES(9,1,'recording','sample_rate',X'7801636480004E280D000068000B',1);
INSERT INTO "supply" VALUES(10,1,'utterance','end_s',X'7801636480004E280D000068000B',1);
INSERT INTO "supply" VALUES(11,1,'utterance','start_s',X'7801636480004E280D000068000B',1);
INSERT INTO "supply" VALUES(12,1,'utterance','speaker_id',X'7801636480004E280D000068000B',1);
INSERT INTO "supply" VALUES(13,1,'utterance','recording_id',X'7801636480004E280D000068000B',1);
INSERT INTO "supply" VALUES(14,1,'utterance','id',X'7801636480004E280D000068000B',1);
INSERT INTO "supply" VALUES(15,2,'corpus','id',X'78016364800046280D0000280003',2);
INSERT INTO "supply" VALUES(16,2,'speaker','id',X'78016364800066280D0000380005',2);
INSERT INTO "supply" VALUES(17,2,'speaker','sex',X'78016364800066280D0000380005',2);
INSERT INTO "supply" VALUES(18,2,'speaker','variety',X'78016364800066280D0000380005',2);
INSERT INTO "supply" VALUES(19,2,'speaker','age',X'78016364800066280D0000380005',2);
INSERT INTO "supply" VALUES(20,3,'corpus','id',X'78016364800046280D0000280003',3);
INSERT INTO "supply" VALUES(21,3,'model','family',X'78016364800046280D0000280003',3);
INSERT INTO "supply" VALUES(22,3,'model','source',X'78016364800046280D0000280003',3);
INSERT INTO "supply" VALUES(23,3,'model','id',X'78016364800046280D0000280003',3);
INSERT INTO "supply" VALUES(24,3,'model','dimensions',X'78016364800046280D0000280003',3);
INSERT INTO "supply" VALUES(25,3,'model','precision',X'78016364800046280D0000280003',3);
INSERT INTO "supply" VALUES(26,3,'utterance','id',X'7801636480004E280D000068000B',3);
INSERT INTO "supply" VALUES(27,3,'embedding','id',X'7801636480004E280D000068000B',3);
INSERT INTO "supply" VALUES(28,3,'embedding','vector',X'7801636480004E280D000068000B',3);
INSERT INTO "supply" VALUES(29,4,'study','confidence_max',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(30,4,'study','id',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(31,4,'study','confidence_min',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(32,4,'study_corpus','id',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(33,4,'listener','id',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(34,4,'trial','study_id',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(35,4,'trial','declared',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(36,4,'trial','b_id',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(37,4,'trial','stimuli',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(38,4,'trial','task',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(39,4,'trial','a_id',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(40,4,'trial','item',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(41,4,'trial','id',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(42,4,'trial','key',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(43,4,'response','rt_ms',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(44,4,'response','confidence',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(45,4,'response','choice',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(46,4,'response','id',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(47,4,'response','reason',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(48,4,'response','answer',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(49,5,'study','confidence_max',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(50,5,'study','id',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(51,5,'study','confidence_min',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(52,5,'study_corpus','id',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(53,5,'listener','id',X'78016362800026280D0000400005',4);
INSERT INTO "supply" VALUES(54,5,'trial','b_id',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(55,5,'trial','stimuli',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(56,5,'trial','task',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(57,5,'trial','a_id',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(58,5,'trial','item',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(59,5,'trial','id',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(60,5,'trial','key',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(61,5,'response','rt_ms',X'7801E366800061280D000158001F',4);
INSERT INTO "supply" VALUES(62,5,'response','confidence',X'7801E366800061280D000158001F',4);
INSERT INTO "supply" VALUES(63,5,'response','choice',X'7801E366800061280D000158001F',4);
INSERT INTO "supply" VALUES(64,5,'response','id',X'7801E366800061280D000158001F',4);
INSERT INTO "supply" VALUES(65,5,'response','reason',X'7801E366800061280D000158001F',4);
INSERT INTO "supply" VALUES(66,5,'response','answer',X'7801E366800061280D000158001F',4);
INSERT INTO "supply" VALUES(67,6,'study','confidence_max',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(68,6,'study','id',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(69,6,'study','confidence_min',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(70,6,'study_corpus','id',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(71,6,'listener','id',X'78016366800066280D0000580007',4);
INSERT INTO "supply" VALUES(72,6,'trial','b_id',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(73,6,'trial','stimuli',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(74,6,'trial','task',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(75,6,'trial','a_id',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(76,6,'trial','item',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(77,6,'trial','id',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(78,6,'trial','key',X'7801636480004E280D000068000B',4);
INSERT INTO "supply" VALUES(79,6,'response','rt_ms',X'78011365800059280D0002480033',4);
INSERT INTO "supply" VALUES(80,6,'response','confidence',X'78011365800059280D0002480033',4);
INSERT INTO "supply" VALUES(81,6,'response','choice',X'78011365800059280D0002480033',4);
INSERT INTO "supply" VALUES(82,6,'response','id',X'78011365800059280D0002480033',4);
INSERT INTO "supply" VALUES(83,6,'response','reason',X'78011365800059280D0002480033',4);
INSERT INTO "supply" VALUES(84,6,'response','answer',X'78011365800059280D0002480033',4);
INSERT INTO "supply" VALUES(85,7,'study','confidence_max',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(86,7,'study','id',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(87,7,'study','confidence_min',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(88,7,'study_corpus','id',X'78016364800046280D0000280003',4);
INSERT INTO "supply" VALUES(89,7,'listener','id',X'78016364800066280D0000380005',4);
INSERT INTO "supply" VALUES(90,7,'trial','study_id',X'7801E36280002E280D0001000015',4);
INSERT INTO "supply" VALUES(91,7,'trial','declared',X'7801E36280002E280D0001000015',4);
INSERT INTO "supply" VALUES(92,7,'trial','stimuli',X'7801E36280002E280D0001000015',4);
INSERT INTO "supply" VALUES(93,7,'trial','task',X'7801E36280002E280D0001000015',4);
INSERT INTO "supply" VALUES(94,7,'trial','a_id',X'7801E36280002E280D0001000015',4);
INSERT INTO "supply" VALUES(95,7,'trial','id',X'7801E36280002E280D0001000015',4);
INSERT INTO "supply" VALUES(96,7,'trial','lineup_size',X'7801E36280002E280D0001000015',4);
INSERT INTO "supply" VALUES(97,7,'response','choice',X'7801E36280002E282D8246CB41F9301A000AD00079',4);
INSERT INTO "supply" VALUES(98,7,'response','id',X'7801E36280002E282D8246CB41F9301A000AD00079',4);
INSERT INTO "supply" VALUES(99,7,'response','reason',X'7801E36280002E282D8246CB41F9301A000AD00079',4);
INSERT INTO "supply" VALUES(100,7,'response','answer',X'7801E36280002E282D8246CB41F9301A000AD00079',4);
INSERT INTO "supply" VALUES(101,8,'study','id',X'78016364800046280D0000280003',5);
INSERT INTO "supply" VALUES(102,8,'listener','id',X'78016364800066280D0000380005',5);
INSERT INTO "supply" VALUES(103,8,'trial','study_id',X'7801E36680005E280D0001280019',5);
INSERT INTO "supply" VALUES(104,8,'trial','declared',X'7801E36680005E280D0001280019',5);
INSERT INTO "supply" VALUES(105,8,'trial','stimuli',X'7801E36680005E280D0001280019',5);
INSERT INTO "supply" VALUES(106,8,'trial','task',X'7801E36680005E280D0001280019',5);
INSERT INTO "supply" VALUES(107,8,'trial','id',X'7801E36680005E280D0001280019',5);
INSERT INTO "supply" VALUES(108,8,'trial','key',X'7801E36680005E280D0001280019',5);
INSERT INTO "supply" VALUES(109,8,'response','id',X'78019367800045280D0003080041',5);
INSERT INTO "supply" VALUES(110,8,'response','reason',X'78019367800045280D0003080041',5);
INSERT INTO "supply" VALUES(111,8,'placement','id',X'7801636480007E280D0000980011',5);
INSERT INTO "supply" VALUES(112,8,'placement','group_label',X'7801636480007E280D0000980011',5);
INSERT INTO "supply" VALUES(113,8,'study','confidence_max',X'78016364800046280D0000280003',5);
INSERT INTO "supply" VALUES(114,8,'study','confidence_min',X'78016364800046280D0000280003',5);
INSERT INTO "supply" VALUES(115,8,'study_corpus','id',X'78016364800046280D0000280003',5);
INSERT INTO "supply" VALUES(116,9,'study','id',X'78016364800046280D0000280003',6);
INSERT INTO "supply" VALUES(117,9,'listener','id',X'78016364800066280D0000380005',6);
INSERT INTO "supply" VALUES(118,9,'listener_attribute','id',X'78016364800066280D0000380005',6);
INSERT INTO "supply" VALUES(119,9,'listener_attribute','value',X'78016364800066280D0000380005',6);
INSERT INTO "supply" VALUES(120,10,'study','id',X'78016364800046280D0000280003',11);
INSERT INTO "supply" VALUES(121,10,'listener','id',X'78016364800046280D0000280003',11);
INSERT INTO "supply" VALUES(122,10,'trial','id',X'78016364800026280D0000300004',11);
INSERT INTO "supply" VALUES(123,10,'trial','item',X'78016364800026280D0000300004',11);
INSERT INTO "supply" VALUES(124,10,'trial','key',X'78016364800026280D0000300004',11);
INSERT INTO "supply" VALUES(125,10,'trial','stimuli',X'78016364800026280D0000300004',11);
INSERT INTO "supply" VALUES(126,10,'trial','task',X'78016364800026280D0000300004',11);
INSERT INTO "supply" VALUES(127,10,'trial','a_id',X'78016364800026280D0000300004',11);
INSERT INTO "supply" VALUES(128,10,'trial','b_id',X'78016364800026280D0000300004',11);
INSERT INTO "supply" VALUES(129,10,'response','rt_ms',X'78016364800026280D0000300004',11);
INSERT INTO "supply" VALUES(130,10,'response','confidence',X'78016364800026280D0000300004',11);
INSERT INTO "supply" VALUES(131,10,'response','id',X'78016364800026280D0000300004',11);
INSERT INTO "supply" VALUES(132,10,'response','reason',X'78016364800026280D0000300004',11);
INSERT INTO "supply" VALUES(133,10,'response','answer',X'78016364800026280D0000300004',11);
INSERT INTO "supply" VALUES(134,10,'study','confidence_max',X'78016364800046280D0000280003',11);
INSERT INTO "supply" VALUES(135,10,'study','confidence_min',X'78016364800046280D0000280003',11);
INSERT INTO "supply" VALUES(136,10,'study_corpus','id',X'78016364800046280D0000280003',11);
CREATE TABLE system (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	scale TEXT NOT NULL, 
	model_id INTEGER, 
	backend TEXT, 
	settings TEXT, 
	with_listeners BOOLEAN, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_system PRIMARY KEY (id), 
	CONSTRAINT ck_system_scale_known CHECK (scale = 'similarity' OR scale = 'distance' OR scale = 'llr' OR scale = 'log10_lr' OR scale = 'lr'), 
	CONSTRAINT ck_system_bound CHECK (model_id IS NULL OR backend IS NOT NULL), 
	CONSTRAINT uq_system_name UNIQUE (name), 
	CONSTRAINT fk_system_model_id FOREIGN KEY(model_id) REFERENCES model (id), 
	CONSTRAINT fk_system_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "system" VALUES(1,'made','similarity',1,'cosine','{}',NULL,7);
CREATE TABLE trained (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	corpus_id INTEGER NOT NULL, 
	model_id INTEGER, 
	settings TEXT NOT NULL, 
	parameters BLOB NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_trained PRIMARY KEY (id), 
	CONSTRAINT uq_trained_name UNIQUE (name), 
	CONSTRAINT fk_trained_corpus_id FOREIGN KEY(corpus_id) REFERENCES corpus (id), 
	CONSTRAINT fk_trained_model_id FOREIGN KEY(model_id) REFERENCES model (id), 
	CONSTRAINT fk_trained_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE training_speaker (
	id INTEGER NOT NULL, 
	trained_id INTEGER NOT NULL, 
	speaker_id INTEGER NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_training_speaker PRIMARY KEY (id), 
	CONSTRAINT uq_training_speaker_trained_id_speaker_id UNIQUE (trained_id, speaker_id), 
	CONSTRAINT fk_training_speaker_trained_id FOREIGN KEY(trained_id) REFERENCES trained (id), 
	CONSTRAINT fk_training_speaker_speaker_id FOREIGN KEY(speaker_id) REFERENCES speaker (id), 
	CONSTRAINT fk_training_speaker_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE trial (
	id INTEGER NOT NULL, 
	study_id INTEGER NOT NULL, 
	task TEXT NOT NULL, 
	"key" TEXT, 
	stimuli TEXT NOT NULL, 
	a_id INTEGER, 
	b_id INTEGER, 
	condition TEXT, 
	item TEXT, 
	target_id INTEGER, 
	truth TEXT, 
	lineup_size BIGINT, 
	target_position BIGINT, 
	declared BOOLEAN NOT NULL, 
	question TEXT, 
	suspect_position BIGINT, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_trial PRIMARY KEY (id), 
	CONSTRAINT ck_trial_task_known CHECK (task = 'same_different' OR task = 'lineup' OR task = 'sort' OR task = 'odd_one_out'), 
	CONSTRAINT ck_trial_truth_known CHECK (truth = 'same' OR truth = 'different' OR truth = 'spoof'), 
	CONSTRAINT ck_trial_question_known CHECK (question = 'identity' OR question = 'likeness'), 
	CONSTRAINT ck_trial_identified CHECK (key IS NOT NULL OR stimuli <> ''), 
	CONSTRAINT ck_trial_pair CHECK (task <> 'same_different' OR (a_id IS NULL) = (b_id IS NULL)), 
	CONSTRAINT ck_trial_lineup CHECK ((task = 'lineup') = (lineup_size IS NOT NULL) AND lineup_size > 0), 
	CONSTRAINT ck_trial_target_position CHECK (target_position BETWEEN 0 AND lineup_size), 
	CONSTRAINT ck_trial_suspect_position CHECK (suspect_position BETWEEN 1 AND lineup_size), 
	CONSTRAINT fk_trial_study_id FOREIGN KEY(study_id) REFERENCES study (id), 
	CONSTRAINT fk_trial_a_id FOREIGN KEY(a_id) REFERENCES utterance (id), 
	CONSTRAINT fk_trial_b_id FOREIGN KEY(b_id) REFERENCES utterance (id), 
	CONSTRAINT fk_trial_target_id FOREIGN KEY(target_id) REFERENCES speaker (id), 
	CONSTRAINT fk_trial_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "trial" VALUES(1,1,'same_different','VoiceAzq-VoiceAzq-0','1 2',1,2,NULL,'VoiceAzq + VoiceAzq',NULL,NULL,NULL,NULL,0,NULL,NULL,4);
INSERT INTO "trial" VALUES(2,1,'same_different','VoiceAzq-VoiceAzq-1','1 3',1,3,NULL,'VoiceAzq + VoiceAzq',NULL,NULL,NULL,NULL,0,NULL,NULL,4);
INSERT INTO "trial" VALUES(3,1,'same_different','VoiceBzq-VoiceAzq-2','4 5',4,5,NULL,'VoiceBzq + VoiceAzq',NULL,NULL,NULL,NULL,0,NULL,NULL,4);
INSERT INTO "trial" VALUES(4,1,'same_different','VoiceBzq-VoiceAzq-3','4 6',4,6,NULL,'VoiceBzq + VoiceAzq',NULL,NULL,NULL,NULL,0,NULL,NULL,4);
INSERT INTO "trial" VALUES(5,1,'same_different','VoiceCzq-VoiceAzq-4','7 8',7,8,NULL,'VoiceCzq + VoiceAzq',NULL,NULL,NULL,NULL,0,NULL,NULL,4);
INSERT INTO "trial" VALUES(6,1,'same_different','VoiceCzq-VoiceAzq-5','7 9',7,9,NULL,'VoiceCzq + VoiceAzq',NULL,NULL,NULL,NULL,0,NULL,NULL,4);
INSERT INTO "trial" VALUES(7,1,'same_different','VoiceAzq-VoiceBzq-6','1 5',1,5,NULL,'VoiceAzq + VoiceBzq',NULL,NULL,NULL,NULL,0,NULL,NULL,4);
INSERT INTO "trial" VALUES(8,1,'same_different','VoiceAzq-VoiceCzq-7','1 8',1,8,NULL,'VoiceAzq + VoiceCzq',NULL,NULL,NULL,NULL,0,NULL,NULL,4);
INSERT INTO "trial" VALUES(9,1,'same_different','VoiceBzq-VoiceCzq-8','4 8',4,8,NULL,'VoiceBzq + VoiceCzq',NULL,NULL,NULL,NULL,0,NULL,NULL,4);
INSERT INTO "trial" VALUES(10,1,'lineup',NULL,'1 3 6 9',1,NULL,NULL,NULL,NULL,NULL,3,NULL,0,NULL,NULL,4);
INSERT INTO "trial" VALUES(11,1,'sort','heap','1 4 5 7 8',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,5);
INSERT INTO "trial" VALUES(12,1,'sort','heap','2 4 5 7 8',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,5);
CREATE TABLE trial_attribute (
	id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_trial_attribute PRIMARY KEY (id), 
	CONSTRAINT uq_trial_attribute_trial_id_name UNIQUE (trial_id, name), 
	CONSTRAINT fk_trial_attribute_trial_id FOREIGN KEY(trial_id) REFERENCES trial (id), 
	CONSTRAINT fk_trial_attribute_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE trial_item (
	id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	position BIGINT NOT NULL, 
	utterance_id INTEGER NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_trial_item PRIMARY KEY (id), 
	CONSTRAINT ck_trial_item_position CHECK (position BETWEEN 1 AND 999), 
	CONSTRAINT uq_trial_item_trial_id_position UNIQUE (trial_id, position), 
	CONSTRAINT fk_trial_item_trial_id FOREIGN KEY(trial_id) REFERENCES trial (id), 
	CONSTRAINT fk_trial_item_utterance_id FOREIGN KEY(utterance_id) REFERENCES utterance (id), 
	CONSTRAINT fk_trial_item_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "trial_item" VALUES(1,10,1,3,4);
INSERT INTO "trial_item" VALUES(2,10,2,6,4);
INSERT INTO "trial_item" VALUES(3,10,3,9,4);
INSERT INTO "trial_item" VALUES(4,11,1,1,5);
INSERT INTO "trial_item" VALUES(5,11,2,4,5);
INSERT INTO "trial_item" VALUES(6,11,3,5,5);
INSERT INTO "trial_item" VALUES(7,11,4,7,5);
INSERT INTO "trial_item" VALUES(8,11,5,8,5);
INSERT INTO "trial_item" VALUES(9,12,1,2,5);
INSERT INTO "trial_item" VALUES(10,12,2,4,5);
INSERT INTO "trial_item" VALUES(11,12,3,5,5);
INSERT INTO "trial_item" VALUES(12,12,4,7,5);
INSERT INTO "trial_item" VALUES(13,12,5,8,5);
CREATE TABLE twin (
	id INTEGER NOT NULL, 
	model_id INTEGER NOT NULL, 
	speaker_a_id INTEGER NOT NULL, 
	speaker_b_id INTEGER NOT NULL, 
	epsilon DOUBLE NOT NULL, 
	distance DOUBLE NOT NULL, 
	suspect BOOLEAN NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_twin PRIMARY KEY (id), 
	CONSTRAINT ck_twin_epsilon_finite CHECK (epsilon BETWEEN -1e308 AND 1e308), 
	CONSTRAINT ck_twin_distance_finite CHECK (distance BETWEEN -1e308 AND 1e308), 
	CONSTRAINT ck_twin_two_speakers CHECK (speaker_a_id <> speaker_b_id), 
	CONSTRAINT uq_twin_model_id_speaker_a_id_speaker_b_id UNIQUE (model_id, speaker_a_id, speaker_b_id), 
	CONSTRAINT fk_twin_model_id FOREIGN KEY(model_id) REFERENCES model (id), 
	CONSTRAINT fk_twin_speaker_a_id FOREIGN KEY(speaker_a_id) REFERENCES speaker (id), 
	CONSTRAINT fk_twin_speaker_b_id FOREIGN KEY(speaker_b_id) REFERENCES speaker (id), 
	CONSTRAINT fk_twin_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE twin_member (
	id INTEGER NOT NULL, 
	twin_id INTEGER NOT NULL, 
	utterance_id INTEGER NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_twin_member PRIMARY KEY (id), 
	CONSTRAINT uq_twin_member_twin_id_utterance_id UNIQUE (twin_id, utterance_id), 
	CONSTRAINT fk_twin_member_twin_id FOREIGN KEY(twin_id) REFERENCES twin (id), 
	CONSTRAINT fk_twin_member_utterance_id FOREIGN KEY(utterance_id) REFERENCES utterance (id), 
	CONSTRAINT fk_twin_member_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE utterance (
	id INTEGER NOT NULL, 
	corpus_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	kind TEXT DEFAULT 'speech' NOT NULL, 
	speaker_id INTEGER, 
	recording_id INTEGER, 
	source_id INTEGER, 
	channel BIGINT, 
	start_s DOUBLE, 
	end_s DOUBLE, 
	session TEXT, 
	text TEXT, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_utterance PRIMARY KEY (id), 
	CONSTRAINT ck_utterance_kind_known CHECK (kind = 'speech' OR kind = 'clip' OR kind = 'enrolment'), 
	CONSTRAINT ck_utterance_span CHECK (start_s >= 0 AND end_s > start_s), 
	CONSTRAINT ck_utterance_end_s_finite CHECK (end_s BETWEEN -1e308 AND 1e308), 
	CONSTRAINT ck_utterance_channel CHECK (channel >= 0), 
	CONSTRAINT ck_utterance_enrolment_without_audio CHECK (kind <> 'enrolment' OR recording_id IS NULL), 
	CONSTRAINT uq_utterance_corpus_id_key UNIQUE (corpus_id, "key"), 
	CONSTRAINT fk_utterance_corpus_id FOREIGN KEY(corpus_id) REFERENCES corpus (id), 
	CONSTRAINT fk_utterance_speaker_id FOREIGN KEY(speaker_id) REFERENCES speaker (id), 
	CONSTRAINT fk_utterance_recording_id FOREIGN KEY(recording_id) REFERENCES recording (id), 
	CONSTRAINT fk_utterance_source_id FOREIGN KEY(source_id) REFERENCES utterance (id), 
	CONSTRAINT fk_utterance_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
INSERT INTO "utterance" VALUES(1,1,'VoiceAzq/1','speech',1,1,NULL,NULL,0.0,2.8118125,NULL,NULL,1);
INSERT INTO "utterance" VALUES(2,1,'VoiceAzq/2','speech',1,2,NULL,NULL,0.0,2.874875,NULL,NULL,1);
INSERT INTO "utterance" VALUES(3,1,'VoiceAzq/3','speech',1,3,NULL,NULL,0.0,2.842625,NULL,NULL,1);
INSERT INTO "utterance" VALUES(4,1,'VoiceBzq/1','speech',2,4,NULL,NULL,0.0,2.8836875,NULL,NULL,1);
INSERT INTO "utterance" VALUES(5,1,'VoiceBzq/2','speech',2,5,NULL,NULL,0.0,2.937125,NULL,NULL,1);
INSERT INTO "utterance" VALUES(6,1,'VoiceBzq/3','speech',2,6,NULL,NULL,0.0,2.750125,NULL,NULL,1);
INSERT INTO "utterance" VALUES(7,1,'VoiceCzq/1','speech',3,7,NULL,NULL,0.0,2.938375,NULL,NULL,1);
INSERT INTO "utterance" VALUES(8,1,'VoiceCzq/2','speech',3,8,NULL,NULL,0.0,3.09025,NULL,NULL,1);
INSERT INTO "utterance" VALUES(9,1,'VoiceCzq/3','speech',3,9,NULL,NULL,0.0,2.9171875,NULL,NULL,1);
CREATE TABLE utterance_attribute (
	id INTEGER NOT NULL, 
	utterance_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	revision_id INTEGER NOT NULL, 
	CONSTRAINT pk_utterance_attribute PRIMARY KEY (id), 
	CONSTRAINT uq_utterance_attribute_utterance_id_name UNIQUE (utterance_id, name), 
	CONSTRAINT fk_utterance_attribute_utterance_id FOREIGN KEY(utterance_id) REFERENCES utterance (id), 
	CONSTRAINT fk_utterance_attribute_revision_id FOREIGN KEY(revision_id) REFERENCES revision (id)
);
CREATE TABLE withdrawal (
	id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	CONSTRAINT pk_withdrawal PRIMARY KEY (id), 
	CONSTRAINT ck_withdrawal_kind_known CHECK (kind = 'listener' OR kind = 'speaker' OR kind = 'utterance' OR kind = 'trial' OR kind = 'label'), 
	CONSTRAINT uq_withdrawal_kind_digest UNIQUE (kind, digest)
);
INSERT INTO "withdrawal" VALUES(1,'listener','4efa756c8ce658590bb3a2561406965728843dc321f926f0f8fef6d4bd366c5f');
INSERT INTO "withdrawal" VALUES(2,'listener','647955e72c614259f65675f2a2785f408d65173f012453508cd3fc8e1d8306c4');
INSERT INTO "withdrawal" VALUES(3,'label','d8fd256672bec191f8d278e7be03d33f533911a1101b4b108c11ac0ad3e6e935');
CREATE INDEX ix_span_revision_id ON span (revision_id);
CREATE INDEX ix_change_revision_id ON change (revision_id);
CREATE INDEX ix_utterance_speaker_id ON utterance (speaker_id);
CREATE INDEX ix_trial_stimuli_study_id ON trial (stimuli, study_id);
CREATE UNIQUE INDEX uq_trial_key ON trial (study_id, "key", task) WHERE key IS NOT NULL AND task <> 'sort';
CREATE INDEX ix_trial_study_id ON trial (study_id);
CREATE UNIQUE INDEX uq_trial_sort ON trial (study_id, "key", stimuli) WHERE key IS NOT NULL AND task = 'sort';
COMMIT;
