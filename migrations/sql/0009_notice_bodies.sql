-- A notice outlives its run. Its post is written out here before the run is deleted.
alter table private.notices add body text;
