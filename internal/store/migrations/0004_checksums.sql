-- See checksum.go, which also fills these in for the blocks that are there already.
ALTER TABLE value_blocks ADD COLUMN checksum BIGINT;
ALTER TABLE sample_blocks ADD COLUMN checksum BIGINT;
