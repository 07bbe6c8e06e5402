SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.animation_version (
    animation_id text NOT NULL,
    version bigint NOT NULL,
    saved_at bigint NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.document (
    kind text NOT NULL,
    id text NOT NULL,
    body text NOT NULL,
    revision bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.sound (
    id text NOT NULL,
    name text NOT NULL,
    checksum text
);
CREATE TABLE public.sound_chunk (
    sound_id text NOT NULL,
    "position" bigint NOT NULL,
    bytes bytea NOT NULL
);
CREATE TABLE public.station (
    id text NOT NULL,
    serial bigint NOT NULL,
    body text NOT NULL,
    poses text
);
CREATE TABLE public.track (
    animation_id text NOT NULL,
    version bigint NOT NULL,
    "position" bigint NOT NULL,
    shape text NOT NULL,
    frames bytea NOT NULL
);
INSERT INTO public._sqlx_migrations VALUES (1, 'library', '2026-12-25 19:53:25.195459+00', true, '\x3abd781a98f001df6b373f40188caa15037e7347a9c4316d2468129caf43893c17985a5baeaf70f179280e173c118cec', 14995928);
INSERT INTO public._sqlx_migrations VALUES (2, 'shared library', '2026-12-25 19:53:25.213992+00', true, '\x4e7dab441bd5ce5c358c59afc6a37d479fbacf14fa29b1f9d18bb76f62bc2729a8296d1f3c8a5596d6659e59b7b78bf1', 9267303);
INSERT INTO public.animation_version VALUES ('hang-id', 1, 1798228402, '{"id":"hang-id","metadata":{"animation_id":"hang-id","title":"hang","milliseconds_per_frame":20,"note":"","sound_file":"","number_of_frames":1,"multitrack_audio":false},"tracks":[{"id":"5f537bd5-d322-5134-8c48-c940e0793c32","creature_id":"bat-id","animation_id":"hang-id","frames":[]}]}');
INSERT INTO public.animation_version VALUES ('nod-id', 1, 1798228402, '{"id":"nod-id","metadata":{"animation_id":"nod-id","title":"nod","milliseconds_per_frame":20,"note":"","sound_file":"","number_of_frames":5,"multitrack_audio":false},"tracks":[{"id":"9f813e3b-3687-5b70-94e7-a5304a282ec6","creature_id":"owl-id","animation_id":"nod-id","frames":[]}]}');
INSERT INTO public.animation_version VALUES ('nod-id', 2, 1798228402, '{"id":"nod-id","metadata":{"animation_id":"nod-id","title":"nod","milliseconds_per_frame":20,"note":"","sound_file":"","number_of_frames":25,"multitrack_audio":false},"tracks":[{"id":"9f813e3b-3687-5b70-94e7-a5304a282ec6","creature_id":"owl-id","animation_id":"nod-id","frames":[]}]}');
INSERT INTO public.animation_version VALUES ('swing-id', 1, 1798228402, '{"id":"swing-id","metadata":{"animation_id":"swing-id","title":"swing","milliseconds_per_frame":20,"note":"","sound_file":"","number_of_frames":50,"multitrack_audio":false},"tracks":[],"joint_tracks":[{"robot_id":"gimbal","times":[],"positions":[]}]}');
INSERT INTO public.document VALUES ('creature', 'bat-id', '{"id":"bat-id","name":"bat","channel_offset":5,"universe":1,"handover_ms":0,"inputs":[{"name":"neck","slot":0,"width":1},{"name":"jaw","slot":1,"width":1}]}', 3221668322844778715);
INSERT INTO public.document VALUES ('creature', 'owl-id', '{"id":"owl-id","name":"owl","channel_offset":1,"universe":1,"handover_ms":0,"inputs":[{"name":"neck","slot":0,"width":1},{"name":"jaw","slot":1,"width":1}],"maker":{"name":"Käuzchen 🦉","servos":[1.5,null]}}', 1910021240153220308);
INSERT INTO public.document VALUES ('fixture', 'lamp-id', '{"id":"lamp-id","name":"lamp","type":"light","channel_offset":101,"assigned_universe":1,"channels":[{"offset":0,"name":"red"},{"offset":1,"name":"fog"}],"patterns":[{"id":"glow-id","name":"Glow","values":[{"channel":"red","value":200},{"channel":"fog","value":90}],"fade_in_ms":0,"fade_out_ms":0,"hold_ms":0}],"bindings":[]}', 8453376739726860325);
INSERT INTO public.document VALUES ('obstacle', 'f65fb41f-8074-54b8-98c6-e86592961c8c', '{"id":"f65fb41f-8074-54b8-98c6-e86592961c8c","name":"crate","pose":[900.0,0.0,0.0,0.0,0.0,0.0],"shape":{"sphere":10.0}}', 6537579792678626841);
INSERT INTO public.document VALUES ('playlist', '2497246e-705f-5d49-95c9-18a94e3584b7', '{"id":"2497246e-705f-5d49-95c9-18a94e3584b7","name":"all day","items":[{"animation_id":"nod","weight":2}],"number_of_items":1}', 7380900949684037259);
INSERT INTO public.document VALUES ('robot', '1c6c192e-0362-59fb-87f0-1f97d8f3d97f', '{"id":"1c6c192e-0362-59fb-87f0-1f97d8f3d97f","name":"gimbal","link":{"kind":"sim"},"axes":[{"name":"pan","min":-100.0,"max":100.0,"max_speed":100.0,"max_accel":400.0},{"name":"tilt","min":-100.0,"max":100.0,"max_speed":100.0,"max_accel":400.0}]}', 5742450272337339238);
INSERT INTO public.document VALUES ('scene', '7e3b5aed-8509-5e00-9b13-23c5784a3ead', '{"id":"7e3b5aed-8509-5e00-9b13-23c5784a3ead","name":"bar","props":[{"name":"cup","pose":[0.0,0.0,900.0,0.0,0.0,0.0],"shape":{"box":[40.0,40.0,60.0]}}],"sensors":[],"movers":[]}', 2021168250691954395);
INSERT INTO public.document VALUES ('schedule', '6eaa0631-fe94-54a2-aaaf-5e7a91ab6e45', '{"id":"6eaa0631-fe94-54a2-aaaf-5e7a91ab6e45","name":"leap","time_zone":"Europe/Berlin","cron":[{"at":"0 0 29 2 *","trigger":"bell"}]}', 1112619486498334531);
INSERT INTO public.document VALUES ('sequence', '9bb576bb-3645-5b5f-b379-aa7f2e3d37c0', '{"id":"9bb576bb-3645-5b5f-b379-aa7f2e3d37c0","name":"greet","signals":{"guest":false},"steps":[{"name":"wait","until":{"rising":"guest"}},{"name":"nod","do":[{"play":"nod"}]}]}', 2879689773034709854);
INSERT INTO public.document VALUES ('trigger', 'aec48278-5452-5d74-91b5-49e6e0136445', '{"id":"aec48278-5452-5d74-91b5-49e6e0136445","name":"bell","do":[{"play":"nod"}],"cooldown_ms":500}', 3461571653651146220);
INSERT INTO public.document VALUES ('animation', 'hang-id', '{"id":"hang-id","metadata":{"animation_id":"hang-id","title":"hang","milliseconds_per_frame":20,"note":"","sound_file":"","number_of_frames":1,"multitrack_audio":false},"tracks":[{"id":"5f537bd5-d322-5134-8c48-c940e0793c32","creature_id":"bat-id","animation_id":"hang-id","frames":[]}]}', 1612191663643469502);
INSERT INTO public.document VALUES ('animation', 'nod-id', '{"id":"nod-id","metadata":{"animation_id":"nod-id","title":"nod","milliseconds_per_frame":20,"note":"","sound_file":"","number_of_frames":25,"multitrack_audio":false},"tracks":[{"id":"9f813e3b-3687-5b70-94e7-a5304a282ec6","creature_id":"owl-id","animation_id":"nod-id","frames":[]}]}', 5827152099318931478);
INSERT INTO public.document VALUES ('animation', 'swing-id', '{"id":"swing-id","metadata":{"animation_id":"swing-id","title":"swing","milliseconds_per_frame":20,"note":"","sound_file":"","number_of_frames":50,"multitrack_audio":false},"tracks":[],"joint_tracks":[{"robot_id":"gimbal","times":[],"positions":[]}]}', 775684347710448192);
INSERT INTO public.sound VALUES ('hoot.wav', 'hoot.wav', 'a760abb759eea6b3487a5a411a7b59a3f4b6fabd5409f55ed668b45f4ba728b1');
INSERT INTO public.sound_chunk VALUES ('hoot.wav', 0, '\x524946464403000057415645666d74201000000001000100401f0000803e00000200100064617461200300000000ad15cb281537dd3e353f1438522a8f1702023aecc7d8f7c98cc182c0fbc631d496e6fcfbda119d25ee34fc3db63fe839402d3f1b050616f008dc3acc8cc221c044c559d1f3e2fbf7f50d4a229132dd3cf73f803b0130d41e020a03f46ddfb1cecac301c0cac3b1ce6ddf03f4020ad41e0130803bf73fdd3c91324a22f50dfbf7f3e259d144c521c08cc23acc08dc16f005063f1b402de839b63ffc3dee349d25da11fcfb96e631d4fbc682c08cc1f7c9c7d83aec02028f17522a1438353fdd3e1537cb28ad15000053ea35d7ebc823c1cbc0ecc7aed571e8fefdc61339270936743e7e3f0539cf2b6a19040426ee63da12cb04c24ac018c6c0d2c1e4fbf9ea0ff823c633743ddf3fbc3aa72e0d1d05080bf2b6dd6fcd23c309c080c4ffcf2ce1fef5fd0b93204f31363cff3f363c4f319320fd0bfef52ce1ffcf80c409c023c36fcdb6dd0bf205080d1da72ebc3adf3f743dc633f823ea0ffbf9c1e4c0d218c64ac004c212cb63da26ee04046a19cf2b05397e3f743e09363927c613fefd71e8aed5ecc7cbc023c1ebc835d753ea0000ad15cb281537dd3e353f1438522a8f1702023aecc7d8f7c98cc182c0fbc631d496e6fcfbda119d25ee34fc3db63fe839402d3f1b050616f008dc3acc8cc221c044c559d1f3e2fbf7f50d4a229132dd3cf73f803b0130d41e020a03f46ddfb1cecac301c0cac3b1ce6ddf03f4020ad41e0130803bf73fdd3c91324a22f50dfbf7f3e259d144c521c08cc23acc08dc16f005063f1b402de839b63ffc3dee349d25da11fcfb96e631d4fbc682c08cc1f7c9c7d83aec02028f17522a1438353fdd3e1537cb28ad15000053ea35d7ebc823c1cbc0ecc7aed571e8fefdc61339270936743e7e3f0539cf2b6a19040426ee63da12cb04c24ac018c6c0d2c1e4fbf9ea0ff823c633743ddf3fbc3aa72e0d1d05080bf2b6dd6fcd23c309c080c4ffcf2ce1fef5fd0b93204f31363cff3f363c4f319320fd0bfef52ce1ffcf80c409c023c36fcdb6dd0bf205080d1da72ebc3adf3f743dc633f823ea0ffbf9c1e4c0d218c64ac004c212cb63da26ee04046a19cf2b05397e3f743e09363927c613fefd71e8aed5ecc7cbc023c1ebc835d753ea');
INSERT INTO public.track VALUES ('hang-id', 1, 0, '[[1,1]]', '\x4d');
INSERT INTO public.track VALUES ('nod-id', 1, 0, '[[5,1]]', '\x0001020304');
INSERT INTO public.track VALUES ('nod-id', 2, 0, '[[25,1]]', '\x09090909090909090909090909090909090909090909090909');
INSERT INTO public.track VALUES ('swing-id', 1, 0, '[2,2,1]', '\x0000000000000000000000000000f03f00000000000000000000000000000000000000000000244000000000000014c0');
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.animation_version
    ADD CONSTRAINT animation_version_pkey PRIMARY KEY (animation_id, version);
ALTER TABLE ONLY public.document
    ADD CONSTRAINT document_pkey PRIMARY KEY (kind, id);
ALTER TABLE ONLY public.sound_chunk
    ADD CONSTRAINT sound_chunk_pkey PRIMARY KEY (sound_id, "position");
ALTER TABLE ONLY public.sound
    ADD CONSTRAINT sound_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.station
    ADD CONSTRAINT station_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.track
    ADD CONSTRAINT track_pkey PRIMARY KEY (animation_id, version, "position");
ALTER TABLE ONLY public.sound_chunk
    ADD CONSTRAINT sound_chunk_sound_id_fkey FOREIGN KEY (sound_id) REFERENCES public.sound(id);
ALTER TABLE ONLY public.track
    ADD CONSTRAINT track_animation_id_version_fkey FOREIGN KEY (animation_id, version) REFERENCES public.animation_version(animation_id, version) ON DELETE CASCADE;
