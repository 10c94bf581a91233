package store

import (
	"context"
	"database/sql"
	"fmt"
	"hash/crc32"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum starts from the block's place, so that one which turns up in another's is noticed too.
func checksum(run, block int64, data []byte) int64 {
	place := uint32(mix(uint64(run)<<32 ^ uint64(block)))
	return int64(crc32.Update(place, castagnoli, data))
}

// storedBlock is a row of value_blocks or sample_blocks.
type storedBlock struct {
	data sql.RawBytes
	// checksum is NULL where an older stepwatch, still running, wrote the block after the migration.
	checksum sql.NullInt64
}

func (b *storedBlock) intact(run, block int64) bool {
	return !b.checksum.Valid || b.checksum.Int64 == checksum(run, block, b.data)
}

// damagedRun says that a run's stored results are not those that were written.
type damagedRun struct {
	project string
	number  int64
}

func (d *damagedRun) Error() string {
	return fmt.Sprintf("run %d of the project %q is damaged; put a backup in the database's place, "+
		"or go on without the run: stepwatch hide %[1]d", d.number, d.project)
}

func (v *view) damaged(ctx context.Context, run int64) error {
	damage := &damagedRun{project: v.name}
	if err := v.q.QueryRow(ctx, "SELECT number FROM runs WHERE id = ?", run).Scan(&damage.number); err != nil {
		return err
	}
	return v.q.explain(damage)
}

// fillChecksums completes the migration that added them.
func fillChecksums(ctx context.Context, tx *Tx) error {
	runs, err := All(ctx, tx, Column[int64], "SELECT id FROM runs")
	if err != nil {
		return err
	}
	for _, table := range []string{"value_blocks", "sample_blocks"} {
		for _, run := range runs {
			if err := fillRunChecksums(ctx, tx, table, run); err != nil {
				return err
			}
		}
	}
	return nil
}

func fillRunChecksums(ctx context.Context, tx *Tx, table string, run int64) error {
	var rows []any
	err := each(ctx, tx, func(row Scanner) error {
		var block int64
		var data []byte
		err := row.Scan(&block, &data)
		rows = append(rows, run, block, data, checksum(run, block, data))
		return err
	}, "SELECT block, data FROM "+table+" WHERE run = ?", run)
	if err != nil {
		return err
	}
	// Writing the rows anew takes far fewer statements than updating each.
	if _, err := tx.Exec(ctx, "DELETE FROM "+table+" WHERE run = ?", run); err != nil {
		return err
	}
	return tx.insertBlocks(ctx, table, rows)
}

// insertBlocks takes the run, the block's number, its data and its checksum for each row.
func (tx *Tx) insertBlocks(ctx context.Context, table string, rows []any) error {
	return tx.insertRows(ctx, table+" (run, block, data, checksum)", 4, rows)
}
